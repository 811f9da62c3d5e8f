version: 1
flow: run.py:ECHO

tests:
  - name: echoes until the user says goodbye
    steps:
      - start: true
        expect: {state: listen, reply: Say goodbye to stop}
      - user: Hello there
        expect: {state: echo}
      - user: Nice weather
        understood: {next_state: echo}
        expect: {state: echo, status: waiting}
      - user: Goodbye
        understood: {next_state: goodbye}
        expect: {state: goodbye, status: done, reply: Goodbye!}

  - name: stays when the model picks no move
    steps:
      - user: Hello there
      - user: hmm
        expect: {state: echo, status: waiting}
