"""Turn the source anatomy into the arrays that the simulator draws on. It needs SimpleITK and VTK."""
