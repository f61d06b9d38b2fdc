#pragma once

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS 1
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <wchar.h>

// Glibc's module is built without the feature macro that declares this.
int wcwidth(wchar_t character);

// Newer releases hide the fields of WINDOW, and Swift can then name only a pointer to it.
typedef WINDOW *CursesWindow;

// Swift imports neither these macros nor, in Swift 6 mode, a global variable.
static const attr_t curses_bold = A_BOLD, curses_dim = A_DIM, curses_reverse = A_REVERSE, curses_underline = A_UNDERLINE;
static inline int curses_colours(void) { return COLORS; }
static inline WINDOW *curses_window(void) { return stdscr; }
static inline WINDOW *curses_screen(void) { return curscr; }
static inline SCREEN *curses_open(void) { return newterm(NULL, stdout, stdin); }
