"""Each finding is a function of an ear that answers yes, no or cannot tell, with its evidence."""
