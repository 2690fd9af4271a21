"""The figures of growth fits, gravity grids and calibrations.

Each view is drawn by the module of its name, and is listed with a variable that it needs.
"""

FOOTPRINT = "footprint"
GROWTH_VIEWS = {"velocities": "predicted_velocity", "budget": "choice", "scan": "fsigma8_scan"}
ALONE_VIEWS = {"likelihood": "log_likelihood"}
GRAVITY_VIEWS = {"density": "information", FOOTPRINT: "coverage"}
CALIBRATION_VIEWS = {"relation": "point_fit", "forms": "form"}
