"""Turn the source anatomy into the arrays that the simulator draws on. Needs SimpleITK and VTK."""
