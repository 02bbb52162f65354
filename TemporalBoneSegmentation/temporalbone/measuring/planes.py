"""The planes in which radiologists read an ear, in the atlas frame: a point, the normal, and which way is up."""

PLANES = {
    # The plane of the superior semicircular canal.
    "Pöschl": ((-1.7, 1.5, 4.5), (0.77, -0.63, 0.1), (0, 0, 1)),
    # Upright, and at right angles to that.
    "Stenvers": ((-1.7, 1.5, 4.5), (-0.63, -0.77, 0), (0, 0, 1)),
    # The plane of the cochlea's basal turn.
    "cochlear": ((3.7, -3.7, -1.1), (-0.51, -0.79, -0.34), (0, 0, 1)),
}
