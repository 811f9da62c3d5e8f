"""`python -m fsm_llm`: the same as the `fsm-llm` command."""

from fsm_llm.cli import main

if __name__ == "__main__":
    main()
