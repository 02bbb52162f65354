"""A made-up operation, with which the tests show that an operation is a folder and a row."""
