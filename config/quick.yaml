# Everything in about a minute. What is not set here comes from config.yaml.
run: quick

initial_conditions:
  particles: 192
  box: 500.0

placement:
  mesh: 96

fls:
  galaxies: 30000

tables:
  parent_galaxies: 400000
  galaxies: 200000

claims:
  galaxies: 200000
