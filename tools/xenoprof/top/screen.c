// SPDX-License-Identifier: GPL-2.0-or-later
#include "top/screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <locale.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>

#include "util/file.h"

#define ESCAPE_DELAY_MS 50
#define CONTROL(letter) ((letter)&0x1f)
#define PAIR_WARNING 1

struct screen {
	SCREEN *terminal;
	int signals;
	bool colour, is_set_up;
};

/* For the signal handler, which may not call ncurses. */
static struct termios saved_modes;
static char restore_sequence[256];
static volatile sig_atomic_t is_taken;

static void restore_and_die(int number)
{
	if (is_taken) {
		tcsetattr(STDIN_FILENO, TCSANOW, &saved_modes);
		write_all(STDOUT_FILENO, restore_sequence, strlen(restore_sequence));
	}
	raise(number);
}

static void catch_fatal_signals(void)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
	static const int fatal[] = { SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS, SIGFPE,
				     SIGSEGV, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU };
	const struct sigaction once = { .sa_handler = restore_and_die, .sa_flags = SA_RESETHAND };

	for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++)
		g_strlcat(restore_sequence, tigetstr(capabilities[i]) ?: "",
			  sizeof(restore_sequence));
	for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++)
		sigaction(fatal[i], &once, NULL);
}

struct screen *screen_create(bool colour, GError **error)
{
	struct screen *screen;
	SCREEN *terminal;
	sigset_t set;

	setlocale(LC_CTYPE, "");
	tcgetattr(STDIN_FILENO, &saved_modes);
	terminal = newterm(NULL, stdout, stdin);
	if (!terminal)
		return fail_null(error, "the terminal \"%s\" is unknown; set TERM, or give --batch",
				 g_getenv("TERM") ?: "");
	endwin();
	catch_fatal_signals();

	sigemptyset(&set);
	sigaddset(&set, SIGWINCH);
	sigaddset(&set, SIGTSTP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	screen = g_new0(struct screen, 1);
	screen->terminal = terminal;
	screen->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	screen->colour = colour;
	return screen;
}

static void release_terminal(void)
{
	if (is_taken)
		endwin();
	is_taken = false;
}

void screen_destroy(struct screen *screen)
{
	release_terminal();
	delscreen(screen->terminal);
	close_fd(&screen->signals);
	g_free(screen);
}

int screen_fd(const struct screen *screen)
{
	return screen->signals;
}

static void take_terminal(struct screen *screen)
{
	struct winsize size;

	if (!is_taken) {
		is_taken = true;
		refresh();
	}
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col &&
	    is_term_resized(size.ws_row, size.ws_col)) {
		resize_term(size.ws_row, size.ws_col);
		clearok(curscr, true);
	}
	if (screen->is_set_up)
		return;

	screen->is_set_up = true;
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	screen->colour =
		screen->colour && has_colors() && start_color() == OK && use_default_colors() == OK;
	if (screen->colour)
		init_pair(PAIR_WARNING, COLOR_YELLOW, -1);
}

static enum action action_of(int key)
{
	static const struct {
		enum action action;
		int keys[6];
	} bindings[] = {
		{ ACTION_UP, { KEY_UP, 'k' } },
		{ ACTION_DOWN, { KEY_DOWN, 'j' } },
		{ ACTION_OPEN, { KEY_ENTER, '\n', '\r', KEY_RIGHT } },
		{ ACTION_BACK, { CONTROL('['), KEY_LEFT, KEY_BACKSPACE, 0x7f } },
		{ ACTION_PAGE_UP, { KEY_PPAGE } },
		{ ACTION_PAGE_DOWN, { KEY_NPAGE } },
		{ ACTION_MODE, { 'm' } },
		{ ACTION_PAUSE, { ' ' } },
		{ ACTION_HELP, { '?', 'h', KEY_F(1) } },
		{ ACTION_QUIT, { 'q', 'Q' } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(bindings); i++)
		for (const int *bound = bindings[i].keys; *bound; bound++)
			if (*bound == key)
				return bindings[i].action;
	return ACTION_NONE;
}

bool screen_read(struct screen *screen, enum action *action_ret)
{
	struct signalfd_siginfo signal;
	int key;

	while (read(screen->signals, &signal, sizeof(signal)) == sizeof(signal))
		if (signal.ssi_signo == SIGTSTP) {
			release_terminal();
			raise(SIGSTOP);
		}
	take_terminal(screen);

	while ((key = getch()) == KEY_RESIZE)
		;
	if (key == CONTROL('L'))
		clearok(curscr, true);
	*action_ret = action_of(key);
	return key != ERR;
}

static void draw_line(int y, const char *text, attr_t attributes)
{
	int x = 0;

	attrset(attributes);
	move(y, 0);
	for (; *text; text = g_utf8_next_char(text)) {
		wchar_t c = g_utf8_get_char(text);

		if (wcwidth(c) < 0) /* The locale has no such character. */
			c = '?';
		if (x + wcwidth(c) > COLS)
			break;
		x += wcwidth(c);
		addnwstr(&c, 1);
	}
	for (; x < COLS && attributes & A_REVERSE; x++)
		addch(' ');
}

void screen_draw(struct screen *screen, struct view *view)
{
	attr_t styles[] = { [LINE_PLAIN] = A_NORMAL,
			    [LINE_HEADING] = A_BOLD,
			    [LINE_CHOSEN] = A_REVERSE,
			    [LINE_WARNING] = A_NORMAL,
			    [LINE_KEYS] = A_REVERSE };
	g_autoptr(GArray) lines = NULL;

	take_terminal(screen);
	if (screen->colour)
		styles[LINE_WARNING] = COLOR_PAIR(PAIR_WARNING);
	lines = view_lay_out(view, LINES);
	erase();
	for (size_t y = 0; y < lines->len; y++) {
		const struct screen_line *line = &g_array_index(lines, struct screen_line, y);

		draw_line(y, line->text, styles[line->style]);
	}
	refresh();
}
