// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/folded.h"

#include "util/text.h"

#define BUFFER_SIZE (256 << 10)
#define LOOK_AHEAD 8

/*
 * Copying this fixed size, whatever the word's length, needs no call and no unpredictable branch.
 */
#define SHORT_WORD 48

/* With the domain, the process and the guest that is served. */
#define MAX_WORDS (MAX_STACK_FRAMES + 3)

/* A name, escaped for a line.  Lines with equal words are merged. */
struct word {
	uint32_t id, size;
	const char *text; /* With its semicolon, and padded to SHORT_WORD. */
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
	bool *may_merge; /* By a leaf's bucket: whether another leaf can give the same line. */
	GString *text;
	FILE *out;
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
		word->text = memcpy(dictionary_allocate(folder->words, MAX(text->len, SHORT_WORD)),
				    text->str, text->len);
	}
	return word->id;
}

static uint32_t domain_word(struct folder *folder, const struct leaf *leaf)
{
	return word_for(folder,
			session_domain(folder->account->session, leaf->origin->domain)->name);
}

static uint32_t *put_words(struct folder *folder, uint32_t *to, const struct stack *stack)
{
	const struct leaf *leaf = stack->leaf;
	g_autofree char *served = served_frame_name(folder->account->session, leaf->origin);

	*to++ = domain_word(folder, leaf);
	if (folder->with_processes && leaf->origin->process)
		*to++ = word_for(folder, leaf->origin->process);
	if (served)
		*to++ = word_for(folder, served);
	if (!folder->account->has_stacks)
		*to++ = word_for(folder, leaf->image);
	for (size_t i = stack->depth; i--;)
		*to++ = folder->word_of_function[stack->frames[i]];
	return to;
}

static void append_line(struct folder *folder, const uint32_t *ids, size_t length, double weight)
{
	void *const *words = folder->words->values->pdata;
	char count[sizeof("18446744073709551615\n")], *digit = count + sizeof(count);
	uint64_t left = weight_as_count(folder->account, weight);
	GString *text = folder->text;
	size_t start = text->len, size = 0;
	char *to;

	*--digit = '\n';
	do
		*--digit = '0' + left % 10;
	while (left /= 10);

	for (size_t i = 0; i < length; i++)
		size += ((const struct word *)words[ids[i]])->size;
	to = g_string_set_size(text, start + size + SHORT_WORD)->str + start;
	for (size_t i = 0; i < length; i++) {
		const struct word *word = words[ids[i]];

		memcpy(to, word->text, SHORT_WORD);
		if (word->size > SHORT_WORD)
			memcpy(to, word->text, word->size);
		to += word->size;
	}
	to[-1] = ' ';
	g_string_append_len(g_string_truncate(text, start + size), digit,
			    count + sizeof(count) - digit);

	if (text->len >= BUFFER_SIZE) {
		fwrite(text->str, 1, text->len, folder->out);
		g_string_truncate(text, 0);
	}
}

/*
 * The stacks of one leaf differ in their callers' names, so only stacks of different leaves can
 * give the same line.
 */
static void find_mergeable_leaves(struct folder *folder)
{
	const GPtrArray *leaves = folder->account->stacks->leaves->values;
	g_autoptr(Dictionary) by_ends = dictionary_create(sizeof(struct leaf *));

	for (size_t i = 0; i < leaves->len; i++) {
		const struct leaf *leaf = leaves->pdata[i];
		const uint32_t ends[] = { domain_word(folder, leaf),
					  folder->word_of_function[leaf->function_id] };
		const struct leaf **other = dictionary_get(by_ends, ends, sizeof(ends));

		if (*other)
			folder->may_merge[leaf->bucket] = folder->may_merge[(*other)->bucket] =
				true;
		*other = leaf;
	}
}

static void add_stack(struct folder *folder, const struct stack *stack)
{
	uint32_t ids[MAX_WORDS];
	size_t length = put_words(folder, ids, stack) - ids;
	struct line *line;

	if (!folder->may_merge[stack->leaf->bucket]) {
		append_line(folder, ids, length, stack->amount.weight);
		return;
	}
	line = dictionary_get(folder->lines, ids, length * sizeof(*ids));
	line->length = length;
	line->weight += stack->amount.weight;
}

void write_folded(FILE *out, const struct account *account, bool with_processes)
{
	const struct stack_table *table = account->stacks;
	const struct stack *const *stacks = (void *)table->stacks->pdata;
	g_autoptr(Dictionary) words = dictionary_create(sizeof(struct word));
	g_autoptr(Dictionary) lines = dictionary_create(sizeof(struct line));
	g_autofree uint32_t *word_of_function = g_new(uint32_t, function_count(&table->functions));
	g_autofree bool *may_merge = g_new0(bool, account->buckets->len);
	g_autoptr(GString) text = g_string_new(NULL);
	struct folder folder = { account,	   with_processes, words, lines,
				 word_of_function, may_merge,	   text,  out };

	for (size_t id = 0; id < function_count(&table->functions); id++)
		word_of_function[id] =
			word_for(&folder, function_by_id(&table->functions, id)->name);
	find_mergeable_leaves(&folder);

	for (size_t i = 0; i < table->stacks->len; i++) {
		if (i + 2 * LOOK_AHEAD < table->stacks->len) {
			PREFETCH(stacks[i + 2 * LOOK_AHEAD], 3 * CACHE_LINE);
			PREFETCH(stacks[i + LOOK_AHEAD]->leaf, sizeof(struct leaf));
		}
		if (is_of_first_event(account, stacks[i]))
			add_stack(&folder, stacks[i]);
	}
	for (size_t i = 0; i < lines->values->len; i++) {
		const struct line *line = lines->values->pdata[i];

		append_line(&folder, dictionary_key(lines, line), line->length, line->weight);
	}
	fwrite(text->str, 1, text->len, out);
}
