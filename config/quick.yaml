# Everything in about a minute. What is not set here comes from config.yaml.
run: quick

initial_conditions:
  particles: 192
  box: 500.0

placement:
  mesh: 96

autoencoder:
  training_boxes: 24
  test_boxes: 8
  mesh: 16
  steps: 1000

fls:
  galaxies: 30000

tables:
  parent_galaxies: 400000
  galaxies: 200000

claims:
  galaxies: 200000

surveys:
  cf4-tf: {galaxies: 3000, depth: 125, cz_max: 10000}

boxes:
  calibration: [1]
  judging: [5, 6]
  observers: 1
  particles: 128
  box: 200.0
  steps: 10

constrained:
  particles: 128
  draws: 2

basins:
  realizations: 10

scores:
  radius: 100
  cell: 5
  smoothings: [8, 12]

forecast:
  observers: 2
  radii: [25, 50]

scoreboard:
  observers: 2
  surveys: [cf4-tf, galaxy-tf]

