# Sections 2-6 and the appendices: toy catalogue → the data of figures and tables → claims.
# Only the claims need the simulation.

TOY_FIGURES = ["fig1", "fig2", "fig3"]
TRIAL_FIGURES = ["fls", "fundamental_plane", "forward_selection", "resampling"]


def mock_need(rows, stored=True):
    """Of a stage that holds some forty float64 columns of a mock or chain, and may store them."""
    return needs.Need(needs.PROCESS + 320 * rows, 120 * rows * stored)


rule toy:
    output:
        RUN + "/toy.nc",
    log:
        RUN + "/logs/toy.log",
    params:
        **stage("toy", SETTINGS.toy, seed=SETTINGS.seed),
    resources:
        **sized(mock_need(SETTINGS.toy.galaxies)),
    shell:
        CALL + " --out {output:q}" + LOGGED


# One rule for each figure, named after it. A trial draws mocks of its own from the toy's model.
for figure_name in TOY_FIGURES + TRIAL_FIGURES:
    own = getattr(SETTINGS, figure_name)
    is_trial = figure_name in TRIAL_FIGURES

    rule:
        name:
            figure_name
        input:
            rules.toy.output,
        output:
            f"{RUN}/figures/{figure_name}.nc",
        log:
            f"{RUN}/logs/{figure_name}.log",
        params:
            **stage(figure_name, own, **({"seed": SETTINGS.seed} if is_trial else {})),
        resources:
            **sized(mock_need((own if is_trial else SETTINGS.toy).galaxies, stored=False)),
        shell:
            STAGE


rule fig6:
    output:
        RUN + "/figures/fig6.nc",
    log:
        RUN + "/logs/fig6.log",
    params:
        **stage("fig6", SETTINGS.fig6, seed=SETTINGS.seed),
    resources:
        **sized(mock_need(SETTINGS.fig6.steps + SETTINGS.fig6.burn_in)),
    shell:
        CALL + " --out {output:q}" + LOGGED


rule tables:
    input:
        rules.toy.output,
    output:
        RUN + "/tables.nc",
    log:
        RUN + "/logs/tables.log",
    params:
        **stage("tables", SETTINGS.tables, seed=SETTINGS.seed),
    resources:
        **sized(
            mock_need(max(SETTINGS.tables.galaxies, SETTINGS.tables.parent_galaxies), stored=False)
        ),
    shell:
        STAGE


# These ensembles are too slow for the default target, so they count as they stand, if they are
# there. No rule makes a path that is spelt like this, so they are never rerun.
AS_THEY_STAND = [f"{RUN}/figures/../figures/{name}.nc" for name in ("growth_bias", "autoencoder")]


rule claims:
    input:
        rules.toy.output,
        rules.tables.output,
        rules.fig5.output,
        rules.tracer_density.output,
        rules.fig6.output,
        [path for path in AS_THEY_STAND if Path(path).exists()],
    output:
        RUN + "/claims.nc",
    log:
        RUN + "/logs/claims.log",
    params:
        **stage("claims", SETTINGS.claims, seed=SETTINGS.seed),
    resources:
        **sized(mock_need(max(SETTINGS.claims.galaxies, SETTINGS.toy.galaxies), stored=False)),
    shell:
        STAGE
