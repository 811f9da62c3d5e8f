"""A statechart's moves: nested and parallel states, events, timers, actions and invoked work."""
