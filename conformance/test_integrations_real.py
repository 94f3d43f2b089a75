"""The AI SDK and `@ag-ui/client` on a real model. TABSIDE_MODEL names another model, or gives the path of one."""

import os
import random

import pytest

from tabside.cli.models import find_model
from tests.support import ROOT

MODEL = os.environ.get("TABSIDE_MODEL", "HuggingFaceTB/SmolLM2-360M-Instruct")
SETUP = """
import * as ai from 'ai';
import { TabsideAgent } from 'tabside/ag-ui';
import { languageModel } from 'tabside/ai-sdk';
import { z } from 'zod';
Object.assign(window, { ai, z, languageModel, TabsideAgent });
"""


@pytest.fixture(scope="module", autouse=True)
def loaded(module_tab, site):
    url = find_model(MODEL, ROOT / "models").serve(site)["url"]
    module_tab.run("await import(arg)", site.bundle(SETUP))
    module_tab.run("window.own = await tabside.loadLanguageModel(arg)", url, timeout=300)
    module_tab.run("window.model = languageModel(own, { temperature: 0, maxTokensPerRound: 60 })")


def test_the_sdk_calls_a_tool_and_streams_its_result(tab):
    celsius = random.randrange(11, 40)
    calls, text = tab.run(
        """
        const weather = ai.tool({
          description: 'Get the current weather in a city.',
          inputSchema: z.object({ city: z.string() }),
          execute: ({ city }) => ({ city, celsius: arg }),
        });
        const prompt = 'What is the weather in Oslo?';
        const result = ai.streamText({ model, tools: { weather }, stopWhen: ai.stepCountIs(3), prompt });
        const text = (await Array.fromAsync(result.textStream)).join('');
        return [(await result.steps).flatMap((step) => step.toolCalls.map((call) => call.input)), text];
        """,
        celsius,
        timeout=300,
    )
    assert calls == [{"city": "Oslo"}]
    assert str(celsius) in text


def test_the_sdk_gets_an_object(tab):
    script = """
        const output = ai.Output.object({ schema: z.object({ name: z.string(), age: z.number().int() }) });
        return (await ai.generateText({ model, output, prompt: 'Maya is 34 years old.' })).output;
    """
    assert tab.run(script, timeout=300) == {"name": "Maya", "age": 34}


def test_an_agent_is_stopped_and_answers_again(tab):
    script = """
        const agent = new TabsideAgent({ transport: own.transport({ temperature: 0 }) });
        let outcome;
        agent.setMessages([{ id: '1', role: 'user', content: 'Write a long story.' }]);
        await agent.runAgent({}, {
          onTextMessageContentEvent: () => agent.abortRun(),
          onRunFinishedEvent: ({ event }) => void (outcome = event.outcome?.type),
        });
        agent.setMessages([{ id: '2', role: 'user', content: 'What is the capital of France?' }]);
        return [outcome, (await agent.runAgent()).newMessages[0].content];
    """
    outcome, answer = tab.run(script, timeout=300)
    assert outcome == "cancelled"
    assert "Paris" in answer
