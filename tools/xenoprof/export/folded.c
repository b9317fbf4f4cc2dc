// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/folded.h"

#include "util/text.h"

#define BUFFER_SIZE (256 << 10)
#define BATCH_STACKS 32

/* With the domain and the process. */
#define MAX_WORDS (MAX_STACK_FRAMES + 2)

/* A name as a line has it.  Lines with equal words are one line. */
struct word {
	uint32_t id, size;
	const char *text; /* With its semicolon. */
};

struct line {
	double weight;
	size_t length; /* Its key is the ids of its words. */
};

struct folder {
	const struct account *account;
	bool with_processes;
	struct dictionary *words, *lines;
	uint32_t *word_of_function;
};

static GString *escape_word(const char *name)
{
	g_autofree char *safe = escape_for_terminal(name);
	GString *text = g_string_new(safe);
	const char *blank;

	g_string_replace(text, ";", "\\x3b", 0);

	/* Readers take a line that ends in two numbers for a comparison of two profiles. */
	blank = strrchr(text->str, ' ');
	if (blank && !blank[1 + strspn(blank + 1, "0123456789.")]) {
		size_t at = blank - text->str;

		g_string_insert(g_string_erase(text, at, 1), at, "\\x20");
	}
	return g_string_append_c(text, ';');
}

static uint32_t word_for(struct folder *folder, const char *name)
{
	struct word *word = dictionary_get(folder->words, name, strlen(name));

	if (!word->text) {
		g_autoptr(GString) text = escape_word(name);

		word->id = folder->words->values->len - 1;
		word->size = text->len;
		word->text =
			memcpy(dictionary_allocate(folder->words, text->len), text->str, text->len);
	}
	return word->id;
}

static uint32_t *put_words(struct folder *folder, uint32_t *to, const struct stack *stack)
{
	const struct leaf *leaf = stack->leaf;

	*to++ = word_for(folder,
			 session_domain(folder->account->session, leaf->origin->domain)->name);
	if (folder->with_processes && leaf->origin->process)
		*to++ = word_for(folder, leaf->origin->process);
	if (!folder->account->has_stacks)
		*to++ = word_for(folder, leaf->function->image);
	for (size_t i = stack->depth; i--;)
		*to++ = folder->word_of_function[stack->frames[i]];
	return to;
}

/* Takes as many as fit a batch, and returns the next. */
static size_t add_stacks(struct folder *folder, const GPtrArray *stacks, size_t next)
{
	uint32_t words[2 * MAX_WORDS], *to = words;
	struct lookup lookups[BATCH_STACKS];
	double weights[BATCH_STACKS];
	size_t count = 0;

	for (; next < stacks->len && count < BATCH_STACKS && to <= words + MAX_WORDS; next++) {
		const struct stack *stack = stacks->pdata[next];
		const uint32_t *first = to;

		if (!is_of_first_event(folder->account, stack))
			continue;
		to = put_words(folder, to, stack);
		weights[count] = stack->amount.weight;
		lookups[count++] =
			(struct lookup){ .key = first, .size = (to - first) * sizeof(*to) };
	}

	dictionary_get_many(folder->lines, lookups, count);
	for (size_t i = 0; i < count; i++) {
		struct line *line = lookups[i].value;

		line->length = lookups[i].size / sizeof(*words);
		line->weight += weights[i];
	}
	return next;
}

static void append_line(GString *text, const struct folder *folder, const struct line *line)
{
	const uint32_t *ids = dictionary_key(folder->lines, line);
	void *const *words = folder->words->values->pdata;
	char count[sizeof("18446744073709551615\n")], *digit = count + sizeof(count);
	uint64_t left = weight_as_count(folder->account, line->weight);
	size_t start = text->len, size = 0;
	char *to;

	*--digit = '\n';
	do
		*--digit = '0' + left % 10;
	while (left /= 10);

	for (size_t i = 0; i < line->length; i++)
		size += ((const struct word *)words[ids[i]])->size;
	to = g_string_set_size(text, start + size)->str + start;
	for (size_t i = 0; i < line->length; i++) {
		const struct word *word = words[ids[i]];

		to = mempcpy(to, word->text, word->size);
	}
	to[-1] = ' ';
	g_string_append_len(text, digit, count + sizeof(count) - digit);
}

void write_folded(FILE *out, const struct account *account, bool with_processes)
{
	const struct stack_table *table = account->stacks;
	g_autoptr(Dictionary) words = dictionary_create(sizeof(struct word));
	g_autoptr(Dictionary) lines = dictionary_create(sizeof(struct line));
	g_autofree uint32_t *word_of_function = g_new(uint32_t, function_count(&table->functions));
	struct folder folder = { account, with_processes, words, lines, word_of_function };
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t id = 0; id < function_count(&table->functions); id++)
		word_of_function[id] =
			word_for(&folder, function_by_id(&table->functions, id)->name);
	for (size_t next = 0; next < table->stacks->len;)
		next = add_stacks(&folder, table->stacks, next);

	for (size_t i = 0; i < lines->values->len; i++) {
		append_line(text, &folder, lines->values->pdata[i]);
		if (text->len >= BUFFER_SIZE || i + 1 == lines->values->len) {
			fwrite(text->str, 1, text->len, out);
			g_string_truncate(text, 0);
		}
	}
}
