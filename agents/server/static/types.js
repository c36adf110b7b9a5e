// What the server sends: presenting/display.py and web/house.py say what each field means.

/**
 * @typedef {{code: string, name: string}} Card
 * @typedef {{seat: number, kind: "draw" | "pick_up" | "discard", cards: Card[]}} Move
 * @typedef {{text: string, tone: string}} Line
 * @typedef {{kind: string, card: Card | null, label: string, key: string}} Choice
 * @typedef {{card: Card | null, tone: string, label: string}} Mark
 * @typedef {{command: string, label: string, key: string, enabled: boolean}} Offer
 * @typedef {{moves: number, height: number, label: string, tone: string}} Point
 * @typedef {{title: string, points: Point[], moves: number}} Graph
 * @typedef {{move: string, probability: number, probability_in_words: string, outlook: string,
 *   is_best: boolean, is_played: boolean}} Weighed
 * @typedef {{title: string, headings: string[], moves: Weighed[], value: string,
 *   legend: string}} Insight
 *
 * @typedef {object} Scene
 * @property {number} seat
 * @property {string[]} names
 * @property {(Card | null)[][]} hands
 * @property {Card[]} discard_pile
 * @property {number} draw_pile_size
 * @property {number} current_player
 * @property {number | null} winner
 *
 * @typedef {object} Display
 * @property {Scene} scene
 * @property {string} status
 * @property {number} number
 * @property {string} stamp
 * @property {Choice[]} choices
 * @property {Mark[]} marks
 * @property {Offer[]} offers
 * @property {boolean} is_waiting
 * @property {boolean} is_over
 * @property {Line[]} log
 * @property {string[]} note
 * @property {string[]} remark
 * @property {string} trouble
 * @property {Line[]} summary
 * @property {Graph | null} graph
 * @property {Insight | null} insight
 *
 * @typedef {{scene: Scene, news: Move[], lines: Line[]}} Step
 * @typedef {{title: string, captions: string[], display: Display, steps: Step[],
 *   download: string | null}} View
 * @typedef {{go: string}} Go
 * @typedef {{doing: string, done: number, total: number}} Wait
 * @typedef {{choice?: number, command?: string, go_to?: number}} Input
 *
 * @typedef {{path: string, title: string, outcome: string, details: string,
 *   started: string | null}} PastGame
 * @typedef {{title: string, score: string, outcomes: string[], trend: string}} Standing
 * @typedef {{goal: string, name: string, opponents: string[], levels: number, games: PastGame[],
 *   progress: Standing[], study: {invitation: string, action: string} | null}} Lobby
 */

export {};
