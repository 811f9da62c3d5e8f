"""fsm-llm."""
