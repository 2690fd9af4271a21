# Every figure is drawn from its own NetCDF file, so restyling one computes nothing.


rule draw:
    input:
        RUN + "/figures/{figure}.nc",
    output:
        multiext(RUN + "/figures/{figure}", ".pdf", ".png"),
    log:
        RUN + "/logs/draw_{figure}.log",
    wildcard_constraints:
        figure=r"\w+",
    params:
        code=lambda wildcards: [
            code_hash(f"pecvel.figures.{module}") for module in (wildcards.figure, "render")
        ],
    resources:
        **sized(),
    shell:
        "pecvel draw {wildcards.figure} {input:q} {output:q}" + LOGGED
