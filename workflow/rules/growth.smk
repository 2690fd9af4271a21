# Calibration and the growth rate
