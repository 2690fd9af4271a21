# Every Markdown page is written from its own NetCDF file, by the module of its name.


rule tabulate:
    input:
        RUN + "/{page}.nc",
    output:
        RUN + "/{page}.md",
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
