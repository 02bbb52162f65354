"""Planning an implant: the further structures, the cochlea's coordinates, the arrays, the way in, the electrode."""
