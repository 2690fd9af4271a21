# The ensemble of galaxy surveys: for each seed, snapshot → halos and true fields → observers.
# The priorities finish one box before the next begins, which frees its particles.

from pecvel.mocks.skies.settings import ROLES
from pecvel.stages.initial_conditions import Settings as InitialSettings
from pecvel.stages.simulation import Settings as SimulationSettings

BOXES, SKY = SETTINGS.boxes, SETTINGS.sky
OBSERVE = "mocks.skies.surveys.observe_box"
BOX = RUN + "/boxes/{role}/seed{ensemble_seed}"
BOX_MESH = SETTINGS.truth.mesh(BOXES.particles, BOXES.box)
BOX_SURVEYS = [
    f"{BOX}/{survey}/observer{observer}.nc"
    for survey in SKY.surveys
    for observer in range(BOXES.observers)
]


wildcard_constraints:
    role=one_of(ROLES),


def in_role(path):
    """An input of a box, which is refused unless the settings give its seed that role."""

    def checked(wildcards):
        with refusing():
            if wildcards.ensemble_seed not in map(str, getattr(BOXES, wildcards.role)):
                raise InputError(f"seed {wildcards.ensemble_seed} is not in boxes.{wildcards.role}")
        return path.format(**wildcards)

    return checked


def sky_resources(box, observers):
    """Of the surveys of `observers` in a `box` [Mpc/h]. Counts grow fourfold a magnitude."""
    seen = [5e4 * 4 ** (survey.mag_limit - 11.75) for survey in SKY.surveys.values()]
    memory = needs.PROCESS + 100 * SETTINGS.halos.field_density * box**3 + 1500 * max(seen)
    return sized(needs.Need(memory, 50 * sum(seen) * observers), 5 + observers * sum(seen) / 2e6)


use rule initial_conditions as box_initial_conditions with:
    input:
        in_role(RUN + "/linear_power.nc"),
    output:
        temp(BOX + "/initial_conditions.nc"),
    log:
        BOX + "/logs/initial_conditions.log",
    params:
        **stage("initial_conditions", InitialSettings(particles=BOXES.particles, box=BOXES.box), seed=0),
    threads: local_ranks(BOXES.particles)
    resources:
        **distributed(1, particles=BOXES.particles),


use rule simulation as box_simulation with:
    input:
        BOX + "/initial_conditions.nc",
    output:
        temp(BOX + "/snapshot.nc"),
    log:
        BOX + "/logs/simulation.log",
    params:
        **stage("simulation", SimulationSettings(steps=BOXES.steps, mesh_factor=BOXES.mesh_factor)),
    threads: local_ranks(BOXES.particles)
    priority: 1
    resources:
        **distributed(BOXES.mesh_factor, BOXES.steps, BOXES.particles),


use rule find_halos as box_halos with:
    input:
        BOX + "/snapshot.nc",
    output:
        BOX + "/halos.nc",
    log:
        BOX + "/logs/halos.log",
    threads: local_ranks(BOXES.particles)
    priority: 2
    resources:
        **halo_resources(BOXES.particles, BOXES.box),


use rule truth as box_truth with:
    input:
        BOX + "/snapshot.nc",
    output:
        BOX + "/truth.nc",
    log:
        BOX + "/logs/truth.log",
    priority: 2
    resources:
        **sized(needs.mesh_need(BOX_MESH, held=14, stored=4), 5 + pass_minutes(BOXES.particles)),


# The true fields are an input only so that they are made before the snapshot goes.
rule box_surveys:
    input:
        halos=in_role(BOX + "/halos.nc"),
        truth=BOX + "/truth.nc",
    output:
        BOX_SURVEYS,
    log:
        BOX + "/logs/surveys.log",
    params:
        **stage(OBSERVE, SKY, seed=0, h=SETTINGS.cosmology.h, observers=list(range(BOXES.observers))),
        pattern=lambda wildcards: BOX.format(**wildcards) + "/{survey}/observer{observer}.nc",
    resources:
        **sky_resources(BOXES.box, BOXES.observers),
    shell:
        CALL + " --out {params.pattern:q} {input.halos:q}" + LOGGED


use rule mock_csv as box_csv with:
    input:
        BOX + "/{survey}/observer{observer}.nc",
    output:
        BOX + "/{survey}/observer{observer}.csv",
    log:
        BOX + "/logs/csv_{survey}_{observer}.log",


# One survey of one observer, beside the mocks made of particles.
rule galaxy_mock:
    input:
        halos=lambda wildcards: sky_of(wildcards).folder + "/halos.nc",
        truth=lambda wildcards: [] if MOCK_BOX.files else sky_of(wildcards).folder + "/truth.nc",
    output:
        MOCK,
    log:
        RUN + "/logs/mock_{survey}_{observer}.log",
    wildcard_constraints:
        survey=one_of(SKY.surveys),
    params:
        **stage(
            OBSERVE,
            lambda wildcards: SKY.only(wildcards.survey),
            seed=lambda wildcards: sky_of(wildcards).seed,
            h=SETTINGS.cosmology.h,
            observers=lambda wildcards: [sky_of(wildcards).observer],
            names=lambda wildcards: [wildcards.survey],
            role="" if MOCK_BOX.files else "judging",
        ),
    resources:
        **sky_resources(MOCK_BOX.box if MOCK_BOX.files else BOXES.box, 1),
    shell:
        CALL + " --out {output:q} {input.halos:q}" + LOGGED


rule galaxy_ensemble:
    input:
        [collect(BOX_SURVEYS, role=role, ensemble_seed=getattr(BOXES, role)) for role in ROLES],
