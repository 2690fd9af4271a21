# The pecvel workflow. Settings are in config/config.yaml; docs/workflow.md explains the rules.

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/simulation.smk"
include: "workflow/rules/distant_observer.smk"
include: "workflow/rules/ensemble.smk"
include: "workflow/rules/autoencoder.smk"
include: "workflow/rules/theory.smk"
include: "workflow/rules/halos.smk"
include: "workflow/rules/surveys.smk"
include: "workflow/rules/boxes.smk"
include: "workflow/rules/catalogs.smk"
include: "workflow/rules/galaxies.smk"
include: "workflow/rules/growth.smk"
include: "workflow/rules/predictions.smk"
include: "workflow/rules/real_sky.smk"
include: "workflow/rules/constrained.smk"
include: "workflow/rules/forecasts.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/reports.smk"
include: "workflow/rules/deployment.smk"


# All that needs no simulation.
rule theory:
    input:
        drawn(*TOY_FIGURES, "fig6", *TRIAL_FIGURES),
        multiext(RUN + "/tables", ".md", ".nc"),


rule all:
    default_target: True
    input:
        drawn("fig4", "fig5", "tracer_density", "validation"),
        rules.theory.input,
        rules.surveys.input,
        multiext(RUN + "/claims", ".md", ".nc"),
