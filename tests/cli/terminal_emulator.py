"""A strict little terminal: it knows the sequences that barecube may send, and fails on any other."""

import codecs
import re
import unicodedata
from collections import namedtuple

import numpy as np

Cell = namedtuple("Cell", "text color background")
BLANK = Cell(" ", None, None)
TOKEN = re.compile(r"\x1b\[(\??)([0-9;]*)([A-Za-z])|([^\x1b])")
UNFINISHED = re.compile(r"(\x1b(\[\??[0-9;]*)?)?")
CANCELED = re.compile(r"\x1b(\[\??[0-9;]*)?(?=\x1b)")
CUBE_LEVELS = (0, 95, 135, 175, 215, 255)
PALETTE = [(red, green, blue) for red in CUBE_LEVELS for green in CUBE_LEVELS for blue in CUBE_LEVELS]
PALETTE += [(8 + 10 * step,) * 3 for step in range(24)]


class Emulator:
    accepts_cut_output = False

    def __init__(self, columns, rows):
        self.resize(columns, rows)
        self.color = self.background = None
        self.cursor_visible = True
        self.updating = False
        self.usual_screen = None  # the cells and the cursor that the alternate screen hides
        self.frames = []  # the cells after each synchronized update
        self.needless_writes = self.clears = 0
        self.decoder, self.pending = codecs.getincrementaldecoder("utf-8")(), ""

    def resize(self, columns, rows):
        self.columns, self.rows, self.column, self.row = columns, rows, 0, 0
        self.clear()

    def clear(self):
        self.cells = [[BLANK] * self.columns for _ in range(self.rows)]

    def accept_cut_output(self):
        """For output that ends in mid-frame. A real terminal abandons a sequence at the next ESC."""
        self.accepts_cut_output = True
        self.decoder.errors = "ignore"

    def feed(self, data):
        text, at = self.pending + self.decoder.decode(data), 0
        if self.accepts_cut_output:
            text = CANCELED.sub("", text)
        while match := TOKEN.match(text, at):
            private, parameters, command, character = match.groups()
            if character:
                self.put(character)
            elif private:
                self.set_mode(int(parameters), {"h": True, "l": False}[command])
            else:
                self.obey(command, [int(number) for number in parameters.split(";") if number])
            at = match.end()
        self.pending = text[at:]
        assert UNFINISHED.fullmatch(self.pending), repr(self.pending[:20])
        return self

    def put(self, character):
        line = self.cells[self.row]
        if character == "\r":
            self.column = 0
        elif character == "\n":
            if self.row == self.rows - 1:
                self.cells = self.cells[1:] + [[BLANK] * self.columns]
            self.row = min(self.row + 1, self.rows - 1)
        elif unicodedata.combining(character):
            line[self.column - 1] = line[self.column - 1]._replace(text=line[self.column - 1].text + character)
        else:
            assert unicodedata.category(character)[0] != "C", repr(character)
            if self.column == self.columns:
                self.put("\r")
                self.put("\n")
            for text in (character, "") if unicodedata.east_asian_width(character) in "WF" else (character,):
                cell = Cell(text, None if text == " " else self.color, self.background)
                self.needless_writes += bool(self.frames) and self.cells[self.row][self.column] == cell
                self.cells[self.row][self.column] = cell
                self.column += 1

    def set_mode(self, mode, on):
        if mode == 25:
            self.cursor_visible = on
        elif mode == 2026:
            if self.updating and not on:
                self.frames.append([list(line) for line in self.cells])
            self.updating = on
        else:
            assert mode == 1049
            if on:
                assert not self.usual_screen
                self.usual_screen = self.cells, self.column, self.row
                self.clear()
            elif self.usual_screen:
                (self.cells, self.column, self.row), self.usual_screen = self.usual_screen, None

    def obey(self, command, numbers):
        count = numbers[0] if numbers else 1
        if command == "m":
            self.set_colors(numbers)
        elif command == "J":
            assert numbers == [2]
            self.clears += 1
            self.clear()
        else:
            row, column = {"H": (count - 1, numbers[-1] - 1 if numbers else 0), "A": (self.row - count, self.column),
                           "B": (self.row + count, self.column), "C": (self.row, self.column + count)}[command]
            self.row, self.column = min(max(row, 0), self.rows - 1), min(column, self.columns - 1)

    def set_colors(self, numbers):
        while numbers:
            code, *numbers = numbers
            color = None
            if code in (38, 48) and numbers[0] == 2:
                color, numbers = tuple(numbers[1:4]), numbers[4:]
            elif code in (38, 48):
                assert numbers[0] == 5 and numbers[1] >= 16
                color, numbers = PALETTE[numbers[1] - 16], numbers[2:]
            assert code in (0, 38, 39, 48, 49)
            if code < 40:
                self.color = color
            if code == 0 or code > 40:
                self.background = color

    def is_as_found(self):
        return self.cursor_visible and not (self.usual_screen or self.updating or self.color or self.background)


class LinuxConsole(Emulator):
    """Its colors are ANSI's numbers, with 8 added for bright text."""

    bright, hue = False, None

    def set_colors(self, numbers):
        for code in numbers:
            assert code in (0, 1, 22, *range(30, 38), 39, *range(40, 48), 49)
            if code < 30:
                self.bright = code == 1
            if code == 0 or 30 <= code < 40:
                self.hue = None if code in (0, 39) else code - 30
            if code == 0 or code >= 40:
                self.background = None if code in (0, 49) else code - 40
        self.color = None if self.hue is None else self.hue + 8 * self.bright


def lines(cells):
    return ["".join(cell.text for cell in line) for line in cells]


def pixels(cells):
    """Two rows of RGB for each row of half blocks."""
    return np.array([[cell.color if cell.text == half else cell.background for cell in line]
                     for line in cells for half in "▀▄"])
