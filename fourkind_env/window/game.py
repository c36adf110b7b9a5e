"""The window in which a person plays."""

from collections.abc import Callable
from dataclasses import dataclass

import pygame

from ..drawing import places
from ..drawing.canvas import CHALK, GOLD, MUTED, SKY
from ..drawing.places import Spot
from ..drawing.scene import Scene
from ..drawing.screen import Screen
from ..drawing.table_art import Mark
from ..layout import DISCARD, DRAW
from ..model.cards import Card
from ..model.game import within_reach
from ..play import words
from ..play.controller import PERSON, Controller, Move
from .base import Window, is_click
from .sidebar import Button

_STEPS = {pygame.K_LEFT: -1, pygame.K_RIGHT: 1, pygame.K_TAB: 1}
_CONFIRM = (pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_SPACE)


@dataclass(frozen=True)
class Target:
    """A card that the person may click, with the move that it stands for."""

    spot: Spot
    action: int
    key: str


def targets_in(scene: Scene) -> list[Target]:
    """From left to right, which is also from underneath to on top."""
    if scene.winner is not None or scene.current_player != scene.seat:
        return []
    if scene.discards_owed:
        spots = enumerate(places.hand_spots(scene, scene.seat), start=1)
        return [Target(s, DISCARD + s.card.rank, str(number)) for number, s in spots if s.card]
    pile = places.pile_spots(scene)
    pick_ups = [Target(pile[-count], count, str(count)) for count in range(scene.reach, 0, -1)]
    return [Target(Spot(None, places.DRAW_PILE), DRAW, "D"), *pick_ups]


class PlayWindow(Window):
    key_help = "Click a lit card or press its key; the arrows and Enter work too. Esc leaves."

    def __init__(
        self, screen: Screen, controller: Controller, another_game: Callable[[], Controller]
    ) -> None:
        super().__init__(screen, Scene.of(controller.game, PERSON, controller.names))
        self._another_game = another_game
        self._focus: int | None = None  # which target the pointer or the arrows are on
        self._hinted: int | None = None  # the action
        self._begin(controller)

    def status(self) -> str:
        scene = self.scene
        if scene.winner is not None:
            speaker = words.speaker(scene.winner, scene.names)
            return "You win!" if scene.winner == PERSON else f"{speaker}I win!"
        if scene.current_player != PERSON:
            return f"{scene.names[scene.current_player]} is playing"
        if scene.discards_owed > 1:
            return f"Discard {words.NUMBERS[scene.discards_owed]} cards, one at a time"
        if scene.discards_owed:
            return "Discard a card"
        return "Draw a card, or pick up" if scene.reach else "Draw a card"

    def buttons(self) -> list[Button]:
        if self.scene.winner is not None:
            return [
                Button("New game (N)", (pygame.K_n,), lambda: self._begin(self._another_game()))
            ]
        return [
            Button("Hint (H)", (pygame.K_h,), self._show_hint, self._controller.persons_turn),
            Button("Cards (C)", (pygame.K_c,), self._show_seen),
        ]

    def marks(self) -> dict[Card | None, Mark]:
        targets = targets_in(self.scene)
        focus = targets[self._focus] if self._focus is not None else None

        def is_raised(target: Target) -> bool:
            also_taken = focus is not None and DRAW < target.action < focus.action < DISCARD
            return target is focus or also_taken

        return {
            t.spot.card: Mark(SKY if t.action == self._hinted else GOLD, t.key, is_raised(t))
            for t in targets
        }

    def on_input(self, event: pygame.Event) -> None:
        targets = targets_in(self.scene)
        if not targets:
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
        if self.scene.winner is None and not self._controller.persons_turn:
            self._show_move(self._controller.play_computer())

    def _begin(self, controller: Controller) -> None:
        self._controller = controller
        self.log = [(words.GOAL, MUTED)]
        for move in controller.moves:
            self._log(move)
        self._show_move(None)

    def _choose(self, target: Target) -> None:
        card = target.spot.card if target.action >= DISCARD else None
        self._show_move(self._controller.play(card or target.action))

    def _show_move(self, move: Move | None) -> None:
        self._focus = self._hinted = None
        self.show(Scene.of(self._controller.game, PERSON, self._controller.names), move)
        if move:
            self._log(move)

    def _log(self, move: Move) -> None:
        own = move.seat == PERSON
        who = "You" if own else self._controller.names[move.seat]
        self.log.append((words.what_happened(move, who, show_drawn=own), CHALK if own else MUTED))
        if move.reshuffle:
            self.log.append((words.RESHUFFLE, GOLD))

    def _show_hint(self) -> None:
        advice = self._controller.advice()
        self._hinted = advice.action
        self.note = "\n\n".join(words.hint_lines(advice, within_reach(self._controller.game)))

    def _show_seen(self) -> None:
        seen = "\n".join(words.what_the_table_has_seen(self._controller.game, self.scene.names))
        self.note = "" if self.note == seen else seen
