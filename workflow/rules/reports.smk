# Every Markdown page is written from its own NetCDF file, by the module of its name.


report: "../report/overview.rst"


def overview(categories):
    """The front page of `snakemake --report`, from the files that rules have marked for it."""
    from pecvel.reports.overview import html

    parts = [part for category in categories.values() for part in category.values()]
    return html(record.path for part in parts for record in part)


rule tabulate:
    input:
        RUN + "/{page}.nc",
    output:
        report(RUN + "/{page}.md", caption="../report/caption.rst", category="Tables"),
    log:
        RUN + "/logs/tabulate_{page}.log",
    wildcard_constraints:
        page=r"\w+",
    params:
        code=lambda wildcards: code_hash(f"pecvel.reports.{wildcards.page}"),
        caption=lambda wildcards: docstring(f"pecvel.reports.{wildcards.page}"),
    resources:
        **sized(),
    shell:
        "pecvel tabulate {wildcards.page} {input:q} {output:q}" + LOGGED
