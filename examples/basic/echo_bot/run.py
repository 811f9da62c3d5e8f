"""The smallest bot, and a chat loop written by hand: it echoes you until you say goodbye."""

import sys

from fsm_llm import FSMError, Program

ECHO = {
    "name": "echo",
    "version": "5",
    "initial_state": "listen",
    "fields": {},
    "states": {
        "listen": {
            "say": "Say something, and I will say it back. Say goodbye to stop.",
            "transitions": [{"target_state": "echo"}],
        },
        "echo": {
            "response_instructions": "Repeat the user's last message word for word, and no more.",
            # With several transitions and no conditions, the model picks by the descriptions.
            "transitions": [
                {"target_state": "echo", "description": "The user says anything else"},
                {"target_state": "goodbye", "description": "The user says goodbye"},
            ],
        },
        "goodbye": {"say": "Goodbye!"},
    },
}


def main() -> None:
    bot = Program.from_fsm(ECHO)
    turn = bot.start()
    print("bot>", turn.value, flush=True)
    for line in sys.stdin:
        turn = bot.invoke(message=line.strip(), conversation_id=turn.conversation_id)
        print("bot>", turn.value, flush=True)
        if turn.status != "waiting":
            break


if __name__ == "__main__":
    try:
        main()
    except FSMError as error:
        sys.exit(f"error: {error}")
