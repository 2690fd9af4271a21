# Every Markdown page is written from its own NetCDF file, by the module of its name.


rule tabulate:
    input:
        RUN + "/{page}.nc",
    output:
        report(RUN + "/{page}.md", category="Tables"),
    log:
        RUN + "/logs/tabulate_{page}.log",
    wildcard_constraints:
        page=r"\w+",
    params:
        code=lambda wildcards: code_hash(f"pecvel.reports.{wildcards.page}"),
    resources:
        **sized(),
    shell:
        "pecvel tabulate {wildcards.page} {input:q} {output:q}" + LOGGED


# `snakemake --report` shows every PNG that any rule draws, as it does those of `draw`.
report: "../report/overview.rst"


for each in workflow.rules:
    for product in each.output:
        if product.endswith(".png"):
            product.flags["report"] = workflow.get_rule("draw").output[1].flags["report"]


def caption(outputs):
    """The caption of the figure among a job's outputs."""
    from pecvel.reports.overview import notes

    return next(notes(Path(name)).get("Description", "") for name in outputs if name.endswith(".png"))


def overview(categories):
    """The report's front page, from the files that are marked for it."""
    from pecvel.reports.overview import html

    parts = [part for category in categories.values() for part in category.values()]
    return html((record.path for part in parts for record in part), Path(RUN))
