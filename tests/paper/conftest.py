import pytest

from pecvel.stages import fig6, tables, toy


@pytest.fixture(scope="session")
def toy_data():
    return toy.run(toy.Settings(), seed=1)


@pytest.fixture(scope="session")
def fig6_data():
    return fig6.run(fig6.Settings(), seed=1)


@pytest.fixture(scope="session")
def tables_data(toy_data):
    return tables.run(tables.Settings(parent_galaxies=300_000, galaxies=100_000), toy_data, seed=1)
