"""Agents. Each pattern is a function that returns a term, with a thin class over `Program`."""

from fsm_llm.host.approvals import ApprovalRequest
from fsm_llm.stdlib.agents.acting import react, reflexion, rewoo
from fsm_llm.stdlib.agents.agent import Agent, AgentStream
from fsm_llm.stdlib.agents.classes import (
    ADaPTAgent,
    AgentGraph,
    AgentGraphBuilder,
    DebateAgent,
    EvaluatorOptimizerAgent,
    MakerCheckerAgent,
    OrchestratorAgent,
    PlanExecuteAgent,
    PromptChainAgent,
    ReactAgent,
    ReasoningReactAgent,
    ReflexionAgent,
    REWOOAgent,
    SelfConsistencyAgent,
    SwarmAgent,
    create_agent,
)
from fsm_llm.stdlib.agents.human import HumanInTheLoop
from fsm_llm.stdlib.agents.models import (
    AgentConfig,
    AgentResult,
    AgentTrace,
    ChainStep,
    EvaluationResult,
    ToolCall,
    ToolResult,
)
from fsm_llm.stdlib.agents.planning import adapt, orchestrator, plan_execute
from fsm_llm.stdlib.agents.refining import (
    debate,
    evaluator_optimizer,
    maker_checker,
    prompt_chain,
    self_consistency,
)
from fsm_llm.stdlib.agents.registry import ToolDefinition, ToolRegistry
from fsm_llm.stdlib.agents.stages import memory_term, react_term, reflexion_term, rewoo_term
from fsm_llm.tools import tool
from fsm_llm.tools.mcp import MCPToolProvider
from fsm_llm.types import (
    AgentTimeoutError,
    ApprovalDeniedError,
    ApprovalPendingError,
    BudgetExhaustedError,
    DecompositionError,
    EvaluationError,
    ToolExecutionError,
    ToolNotFoundError,
    ToolValidationError,
)

__all__ = [
    "ADaPTAgent",
    "Agent",
    "AgentConfig",
    "AgentGraph",
    "AgentGraphBuilder",
    "AgentResult",
    "AgentStream",
    "AgentTimeoutError",
    "AgentTrace",
    "ApprovalDeniedError",
    "ApprovalPendingError",
    "ApprovalRequest",
    "BudgetExhaustedError",
    "ChainStep",
    "DebateAgent",
    "DecompositionError",
    "EvaluationError",
    "EvaluationResult",
    "EvaluatorOptimizerAgent",
    "HumanInTheLoop",
    "MCPToolProvider",
    "MakerCheckerAgent",
    "OrchestratorAgent",
    "PlanExecuteAgent",
    "PromptChainAgent",
    "REWOOAgent",
    "ReactAgent",
    "ReasoningReactAgent",
    "ReflexionAgent",
    "SelfConsistencyAgent",
    "SwarmAgent",
    "ToolCall",
    "ToolDefinition",
    "ToolExecutionError",
    "ToolNotFoundError",
    "ToolRegistry",
    "ToolResult",
    "ToolValidationError",
    "adapt",
    "create_agent",
    "debate",
    "evaluator_optimizer",
    "maker_checker",
    "memory_term",
    "orchestrator",
    "plan_execute",
    "prompt_chain",
    "react",
    "react_term",
    "reflexion",
    "reflexion_term",
    "rewoo",
    "rewoo_term",
    "self_consistency",
    "tool",
]
