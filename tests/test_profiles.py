import pytest

from fsm_llm import (
    HarnessProfile,
    Program,
    ProviderProfile,
    leaf,
    let_,
    register_harness_profile,
    register_provider_profile,
    unregister_harness_profile,
    unregister_provider_profile,
)
from fsm_llm.testing import ScriptedOracle
from fsm_llm.types import ASTConstructionError, ConfigurationError
from tests.bots import Chat, shop
from tests.servers import ChatServer

TERM = let_("summary", leaf("Summarise: {doc}", system="Own."), leaf("In French: {summary}"))


def prompts(profile):
    oracle = ScriptedOracle("S", "F")
    Program.from_term(TERM, profile=profile, oracle=oracle).invoke(inputs={"doc": "D"})
    return [[message["content"] for message in each.messages] for each in oracle.requests]


@pytest.mark.parametrize("name", ["leaf_001_summarise", "leaf_000_'Summarise: {doc}'"])
def test_a_profile_overrides_templates_and_frames_the_system_prompt(name):
    profile = HarnessProfile("Base.", "Custom.", "Suffix.", {name: "Shorten {doc}"})
    assert prompts(profile) == [
        ["Base.\n\nOwn.\n\nCustom.\n\nSuffix.", "Shorten D"],
        ["Base.\n\nCustom.\n\nSuffix.", "In French: S"],
    ]


def test_an_override_must_match_a_leaf():
    with pytest.raises(ConfigurationError, match="did you mean 'leaf_002_in'"):
        prompts(HarnessProfile(leaf_template_overrides={"leaf_003_in": "x"}))


def test_profiles_apply_to_machines():
    name = next(name for name in Chat(shop()).bot.leaves if name.endswith("reply_basket"))
    chat = Chat(
        shop(), profile=HarnessProfile("BASE", leaf_template_overrides={name: "{known}OURS"})
    )
    assert chat.prompt().startswith("BASE")
    assert chat.prompt().endswith("OURS")
    with pytest.raises(ASTConstructionError, match="'knwon' is not bound"):
        Chat(shop(), profile=HarnessProfile(leaf_template_overrides={name: "{knwon}"}))


def test_the_registry(request):
    request.addfinalizer(lambda: unregister_harness_profile("terse"))
    register_harness_profile("terse", HarnessProfile(system_prompt_base="Terse."))
    assert prompts("terse:small")[1][0] == "Terse."
    with pytest.raises(ValueError, match="replace=True"):
        register_harness_profile("terse", HarnessProfile())
    with pytest.raises(KeyError, match="did you mean 'terse'"):
        prompts("ters")


def test_a_provider_profile_that_is_not_registered_only_warns(caplog):
    assert len(prompts(HarnessProfile(provider_profile_name="nobody"))) == 2
    assert "'nobody'" in caplog.text


@pytest.mark.parametrize("name", ["openai", "named"])
def test_provider_settings_reach_the_server_and_explicit_ones_win(name, request):
    request.addfinalizer(lambda: unregister_provider_profile(name))
    register_provider_profile(name, ProviderProfile({"seed": 7, "temperature": 0.9}))
    profile = HarnessProfile(provider_profile_name="named") if name == "named" else None
    with ChatServer("Hi") as server:
        Program(
            leaf("Go"), model="openai/x", api_base=server.url, temperature=0.1, profile=profile
        ).invoke()
    assert (server.requests[0]["seed"], server.requests[0]["temperature"]) == (7, 0.1)
