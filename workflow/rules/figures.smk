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
        **drawing("paper.figures.{figure}", "mocks.figures.{figure}", "simulation.figures.{figure}"),
    resources:
        **sized(),
    shell:
        DRAW
