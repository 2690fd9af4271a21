# Every Markdown page is written from its own NetCDF file.

PAGES = {
    "claims": "pecvel.paper.pages.claims",
    "tables": "pecvel.paper.pages.tables",
    "scoreboard": "pecvel.mocks.scoring.page",
    "forecast": "pecvel.mocks.forecast.page",
    "galaxy_fit": "pecvel.mocks.galaxies.page",
}


rule tabulate:
    input:
        RUN + "/{page}.nc",
    output:
        report(RUN + "/{page}.md", category="Tables"),
    log:
        RUN + "/logs/tabulate_{page}.log",
    wildcard_constraints:
        page=one_of(PAGES),
    params:
        module=lambda wildcards: PAGES[wildcards.page],
        code=lambda wildcards: code_hash(PAGES[wildcards.page]),
    resources:
        **sized(),
    shell:
        "pecvel tabulate {params.module} {input:q} {output:q}" + LOGGED


# `snakemake --report` shows every PNG that any rule draws, as it does those of `draw`.
report: "../report/overview.rst"


for each in workflow.rules:
    for product in each.output:
        if product.endswith(".png"):
            product.flags["report"] = workflow.get_rule("draw").output[1].flags["report"]


def caption(outputs):
    """The caption of the figure among a job's outputs."""
    from pecvel.runner.overview import notes

    return next(notes(Path(name)).get("Description", "") for name in outputs if name.endswith(".png"))


def overview(categories):
    """The report's front page, from the files that are marked for it."""
    from pecvel.runner.overview import html

    parts = [part for category in categories.values() for part in category.values()]
    return html((record.path for part in parts for record in part), Path(RUN))
