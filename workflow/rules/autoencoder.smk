# Section 7's autoencoder: small boxes → a network for each case → its scores beside linear filters

from pecvel.paper.autoencoder import settings as autoencoding

NETWORK = SETTINGS.autoencoder
EXAMPLES = RUN + "/autoencoder/{field}/{part}.nc"
BOTH_PARTS = [EXAMPLES.replace("{part}", part) for part in ("training", "test")]
TRAINED = RUN + "/autoencoder/{field}/network_{tracers}.nc"
NETWORK_BOXES = NETWORK.training_boxes + NETWORK.test_boxes


def examples_need(held, stored, beside=0):
    """Of a stage that holds and stores so many meshes for each example, and bytes `beside` them."""
    mesh = 4 * NETWORK.mesh**3 * autoencoding.VIEWS * NETWORK_BOXES
    return needs.Need(needs.PROCESS + beside + held * mesh, stored * mesh)


rule autoencoder_examples:
    input:
        rules.linear_power.output,
    output:
        EXAMPLES,
    log:
        RUN + "/logs/autoencoder_{field}_{part}.log",
    wildcard_constraints:
        field=one_of(autoencoding.TRACERS),
        part="training|test",
    params:
        **stage(
            "paper.autoencoder.examples.make_examples",
            NETWORK.part(autoencoding.ExampleSettings),
            seed=SETTINGS.seed,
            distance_error=SETTINGS.catalog.distance_error,
        ),
    resources:
        **sized(
            examples_need(8, 4, beside=150 * NETWORK.particles**3),
            5 + 2 * NETWORK_BOXES * pass_minutes(NETWORK.particles),
        ),
    shell:
        STAGE


rule autoencoder_training:
    input:
        BOTH_PARTS,
    output:
        TRAINED,
    log:
        RUN + "/logs/autoencoder_{field}_network_{tracers}.log",
    wildcard_constraints:
        field=one_of(autoencoding.TRACERS),
        tracers=one_of(tracers for _, tracers in autoencoding.CASES),
    params:
        **stage(
            "paper.autoencoder.training.train",
            NETWORK.part(autoencoding.TrainingSettings),
            seed=SETTINGS.seed,
        ),
    resources:
        **sized(
            examples_need(8, 1, beside=7e8),
            5 + 1e-10 * NETWORK.steps * NETWORK.mesh**3 * NETWORK.channels**2,
        ),
    shell:
        STAGE


rule autoencoder_scores:
    input:
        rules.linear_power.output,
        [
            path.format(field=field, tracers=tracers)
            for field, tracers in autoencoding.CASES
            for path in (*BOTH_PARTS, TRAINED)
        ],
    output:
        RUN + "/figures/autoencoder.nc",
    log:
        RUN + "/logs/autoencoder_scores.log",
    params:
        **stage("paper.autoencoder.scores.compare"),
    resources:
        **sized(examples_need(20, 0)),
    shell:
        STAGE


def with_library(wildcards):
    """The target's files, refused before any work unless the extra is installed."""
    with refusing():
        autoencoding.require_library()
    return drawn("autoencoder")


rule autoencoder:
    input:
        with_library,
