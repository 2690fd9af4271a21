# snapshot, ours or the user's own → halos → mass function; or the user's table → halos

OWN = SETTINGS.own_simulation
HALOS = RUN + "/halos.nc"

with refusing():
    MOCK_BOX = SETTINGS.mock_box
    for name in MOCK_BOX.files:
        if set(name) & set("{}"):
            raise InputError(f"Snakemake takes the braces in {name} for a pattern; rename the file")
        if Path(name).resolve().is_relative_to(Path(RUN).resolve()):
            raise InputError(
                f"{name} lies in {RUN}, where a rule could overwrite it; move it, or set another run"
            )
MOCK_SIDE = MOCK_BOX.side or PARTICLES


def mock_snapshot(wildcards):
    """The particles from which mocks are made."""
    with refusing():
        if OWN.halo_table:
            raise InputError(
                "the true fields and the mocks made of particles need a snapshot, but "
                "own_simulation gives only a halo_table; docs/halos.md lists what that can make"
            )
    return RUN + ("/own_snapshot.nc" if OWN.snapshot else "/snapshot.nc")


def halo_resources(particles, box):
    """The resources of the finder, for `particles` a side in a `box` [Mpc/h]."""
    field = SETTINGS.halos.field_density * box**3
    return on_ranks(particles, lambda ranks: needs.halo_need(particles**3, field, ranks), passes=2)


rule find_halos:
    input:
        mock_snapshot,
    output:
        # With a table, the rule stays only as the pattern of those for other boxes.
        RUN + "/found_halos.nc" if OWN.halo_table else HALOS,
    log:
        RUN + "/logs/halos.log",
    params:
        **stage("mocks.halos.finder.make_halos", SETTINGS.halos),
    threads: local_ranks(MOCK_SIDE)
    resources:
        **halo_resources(MOCK_SIDE, MOCK_BOX.box),
    shell:
        DISTRIBUTED_STAGE


if OWN.snapshot:

    rule own_snapshot:
        input:
            MOCK_BOX.files,
        output:
            RUN + "/own_snapshot.nc",
        log:
            RUN + "/logs/own_snapshot.log",
        params:
            **stage("mocks.own.snapshots.import_snapshot", OWN, omega_m=SETTINGS.cosmology.omega_m),
        resources:
            **sized(needs.Need(needs.PROCESS, 32 * MOCK_SIDE**3), 5 + 2 * pass_minutes(MOCK_SIDE)),
        shell:
            CALL + " --out {output:q}" + LOGGED


if OWN.halo_table:

    rule own_halos:
        input:
            lambda _: [OWN.halo_table, *description_of(OWN.halo_table)],
        output:
            HALOS,
        log:
            RUN + "/logs/halos.log",
        params:
            **stage(
                "mocks.own.halo_table.import_halos",
                OWN,
                **SETTINGS.cosmology.model_dump(include={"omega_m", "h"}),
            ),
        resources:
            **sized(needs.Need(needs.PROCESS + 8 * Path(OWN.halo_table).stat().st_size, 0)),
        shell:
            CALL + " --out {output:q}" + LOGGED


rule mass_function:
    input:
        HALOS,
        rules.linear_power.output,
    output:
        RUN + "/figures/mass_function.nc",
    log:
        RUN + "/logs/mass_function.log",
    params:
        **stage("mocks.halos.mass_function.mass_function"),
    resources:
        **sized(),
    shell:
        STAGE


rule halos:
    input:
        HALOS,
        drawn("mass_function"),
