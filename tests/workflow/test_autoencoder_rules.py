from project import rules_in


def test_the_claims_read_a_stored_autoencoder_and_never_train_one(tiny):
    stored = tiny.results / "figures/autoencoder.nc"
    stored.parent.mkdir(parents=True, exist_ok=True)
    stored.write_bytes(b"a result whose networks are gone")
    plan = tiny.plan("results/tiny/claims.md", autoencoder={"steps": 20})
    assert "figures/autoencoder.nc" in plan
    assert not any(rule.startswith("autoencoder") for rule in rules_in(plan))
