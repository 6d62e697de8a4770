"""Modal dialogs. An action shows one with `await app.ask(dialog)`. Internal."""
