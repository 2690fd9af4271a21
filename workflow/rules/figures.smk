# Every figure is drawn from its own NetCDF file, so restyling one computes nothing.


rule draw:
    input:
        RUN + "/figures/{figure}.nc",
    output:
        RUN + "/figures/{figure}.pdf",
        report(RUN + "/figures/{figure}.png", caption="../report/caption.rst", category="Figures"),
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
