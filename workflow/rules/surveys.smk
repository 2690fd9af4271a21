# snapshot → true fields → mock surveys of the sky → every estimator's scores → scoreboard

TRUTH = RUN + "/truth.nc"
MOCK = RUN + "/mocks/{survey}/observer{observer}.nc"
SCORED = []
