"""The window in which a person plays."""

import pygame

from ..drawing.canvas import CHALK, GOLD, MUTED, SKY
from ..drawing.screen import Screen
from ..drawing.table_art import Mark
from ..games import words
from ..games.records import PERSON
from ..games.sitting import Sitting
from ..layout import DISCARD, DRAW
from ..model.cards import Card
from ..model.move import SeenMove
from .base import Window, is_click
from .chooser import ChooserWindow
from .review import ReviewWindow
from .sidebar import Button, Row
from .targets import Target, targets_in

LEVELS_LINE = "For an easier or a harder game, or more players, press O."
_STEPS = {pygame.K_LEFT: -1, pygame.K_RIGHT: 1, pygame.K_TAB: 1}
_CONFIRM = (pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_SPACE)


class PlayWindow(Window):
    key_help = "Click a lit card or press its key; the arrows and Enter work too. Esc leaves."

    def __init__(self, screen: Screen, sitting: Sitting) -> None:
        super().__init__(screen, sitting.controller.scene)
        self._sitting = sitting
        self._focus: int | None = None  # which target the pointer or the arrows are on
        self._hinted: int | None = None  # the action
        self._begin()

    def status(self) -> str:
        scene = self.scene
        if self._controller.is_drawn:
            return words.DRAWN
        if scene.winner is not None:
            return "You win!" if scene.winner == PERSON else "I win!"
        if scene.current_player != PERSON:
            return f"{scene.names[scene.current_player]} is playing"
        if scene.discards_owed > 1:
            return f"Discard {words.NUMBERS[scene.discards_owed]} cards, one at a time"
        if scene.discards_owed:
            return "Discard a card"
        return "Draw a card, or pick up" if scene.within_reach else "Draw a card"

    def rows(self) -> list[Row]:
        undo = Button("Undo (U)", (pygame.K_u,), self._undo)
        options = Button("Opponents (O)", (pygame.K_o,), self._choose_opponents, lit=False)
        if self._controller.is_over:
            review = Button("Review (R)", (pygame.K_r,), self._review)
            again = Button("Play again (N)", (pygame.K_n,), self._play_again)
            return [Row([review, again]), Row([undo, options])]
        my_turn = self._controller.persons_turn
        hint = Button("Hint (H)", (pygame.K_h,), self._show_hint, my_turn)
        cards = Button("Cards (C)", (pygame.K_c,), self._show_seen)
        skip = Button("Skip (S)", (pygame.K_s,), self._skip, my_turn)
        tie = [Row([Button("Call it a draw (T)", (pygame.K_t,), self._tie)])] * bool(self._deadlock)
        return [*tie, Row([hint, cards, skip]), Row([undo, options])]

    def marks(self) -> dict[Card | None, Mark]:
        targets = self._targets()
        focus = targets[self._focus] if self._focus is not None else None

        def is_raised(target: Target) -> bool:
            also_taken = focus is not None and DRAW < target.action < focus.action < DISCARD
            return target is focus or also_taken

        return {
            t.spot.card: Mark(SKY if t.action == self._hinted else GOLD, t.key, is_raised(t))
            for t in targets
        }

    def on_input(self, event: pygame.Event) -> None:
        if not (targets := self._targets()):
            return
        if event.type == pygame.MOUSEMOTION or is_click(event):
            hits = [n for n, t in enumerate(targets) if t.spot.box.collidepoint(self.pointer)]
            self._focus = hits[-1] if hits else None
        key = event.key if event.type == pygame.KEYDOWN else None
        if key in _STEPS:
            start = self._focus if self._focus is not None else min(0, -_STEPS[key])
            self._focus = (start + _STEPS[key]) % len(targets)
        elif self._focus is not None and (is_click(event) or key in _CONFIRM):
            self._choose(targets[self._focus])
        elif key is not None:
            typed = "1" if key == pygame.K_p and not self.scene.discards_owed else event.unicode
            for target in targets:
                if target.key == typed.upper():
                    self._choose(target)

    def on_pause_over(self) -> None:
        if not (self._controller.is_over or self._controller.persons_turn):
            self._show_moves([self._controller.play_computer()])

    def _targets(self) -> list[Target]:
        return [] if self._controller.is_over else targets_in(self.scene)

    def _begin(self) -> None:
        self._controller = self._sitting.controller
        self._controller.notify = lambda trouble: self.log.append((trouble, SKY))
        self.log = [(words.GOAL, MUTED), (LEVELS_LINE, MUTED)]
        self._show_moves(self._controller.moves)

    def _choose(self, target: Target) -> None:
        card = target.spot.card if target.action >= DISCARD else None
        self._show_moves([self._controller.play(card or target.action)])

    def _show_moves(self, moves: list[SeenMove]) -> None:
        """Only a single move that changes the scene is animated."""
        controller, self._focus, self._hinted = self._controller, None, None
        scene = controller.scene
        self.show(scene, moves[0] if len(moves) == 1 and scene != self.scene else None)
        for move in moves:
            own = move.seat == PERSON
            who = "You" if own else controller.names[move.seat]
            self.log.append((words.what_happened(move, who), CHALK if own else MUTED))
            if move.reshuffled:
                self.log.append((words.RESHUFFLE, GOLD))
        self._deadlock = controller.deadlock()
        self.note = self._sitting.score() if controller.is_over else "\n\n".join(self._deadlock)

    def _show_hint(self) -> None:
        self._hinted, lines = self._controller.hint()
        self.note = "\n\n".join(lines)

    def _show_seen(self) -> None:
        seen = "\n".join(words.what_the_table_has_seen(self.scene, self._controller.observation))
        self.note = "" if self.note == seen else seen

    def _skip(self) -> None:
        if moves := self._controller.skip():
            self._show_moves(moves)
        else:
            self.note = words.NOTHING_TO_SKIP

    def _undo(self) -> None:
        if self._controller.undo():
            self.scene = self._controller.scene
            self._begin()
        else:
            self.note = words.NOTHING_TO_UNDO

    def _tie(self) -> None:
        self._controller.call_it_a_draw()
        self._show_moves([])

    def _play_again(self, opponents: tuple[str, ...] | None = None) -> None:
        self._sitting.play_again(opponents)
        self._begin()

    def _choose_opponents(self) -> None:
        self.visit(ChooserWindow(self.screen, self._controller.record, self._play_again))

    def _review(self) -> None:
        self.visit(ReviewWindow(self.screen, self._controller.record, self._controller.coach))
