"""The fault sweeps and leak checks of tests/, at full size. They need no download, only several minutes."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.core.test_fault_sweep import blocks_gained
from tests.support.sweep import CASES, RANDOM_CANCELS, check_level, check_sweep, growth, load_cycles, sweep_tab


@pytest.fixture
def tab(new_tab, site, tiny_url):
    return sweep_tab(new_tab(webgpu=True), site, tiny_url)


@pytest.mark.parametrize(("engine", "fault"), CASES)
def test_a_fault_at_every_frame(tab, engine, fault):
    check_sweep(tab, engine, fault)


def test_10_000_runs_with_random_cancels_on_cpython():
    with ThreadPoolExecutor() as pool:  # Playwright may hold this thread's event loop
        assert pool.submit(asyncio.run, blocks_gained(10_000)).result() < 500


def test_10_000_runs_with_random_cancels_in_the_browser(tab):
    check_level(growth(tab, RANDOM_CANCELS, 500, 10_000))


@pytest.mark.parametrize("engine", ["wllama", "transformers", "webllm", "chrome"])
def test_50_load_and_unload_cycles(tab, engine):
    check_level(growth(tab, load_cycles(engine), 5, 50))
