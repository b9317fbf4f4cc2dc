// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/page_tree.h"

#include "util/text.h"

#define JSON_STYLE (JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15) | JSON_EMBED)

json_t *page_text(const char *text)
{
	g_autofree char *safe = text ? escape_for_terminal(text) : NULL;

	return json_text(safe);
}

json_t *page_figure(double figure)
{
	return isfinite(figure) ? json_real(figure) : json_null();
}

json_t *page_warnings(const GPtrArray *warnings)
{
	json_t *list = json_array();

	for (size_t i = 0; i < warnings->len; i++)
		json_array_append_new(list, page_text(warnings->pdata[i]));
	return list;
}

/* Escapes "<", so that no name can end the script element, or begin a comment in it. */
static int write_escaped(const char *text, size_t size, void *out)
{
	for (size_t i = 0; i < size; i++)
		if (text[i] == '<')
			fputs("\\u003c", out);
		else
			putc_unlocked(text[i], out);
	return 0;
}

void write_page_members(FILE *out, const json_t *object)
{
	json_dump_callback(object, write_escaped, out, JSON_STYLE);
}

void page_tree_init(struct page_tree *tree)
{
	*tree = (struct page_tree){ json_array(), dictionary_create(sizeof(uint32_t)),
				    dictionary_create(sizeof(struct page_node)),
				    .has_processes = true };
}

void page_tree_deinit(struct page_tree *tree)
{
	json_decref(tree->frames);
	dictionary_destroy(tree->frame_ids);
	dictionary_destroy(tree->nodes);
	g_free(tree->frame_of_function);
}

void page_tree_use(struct page_tree *tree, const struct account *account)
{
	g_free(tree->frame_of_function);
	tree->frame_of_function = g_new0(uint32_t, function_count(&account->stacks->functions));
	tree->account = account;
}

/* Equal names are one frame, as they are one row in a report, unless their @numbers differ. */
static uint32_t find_frame(struct page_tree *tree, const char *name, const char *kind,
			   const char *image, uint32_t number)
{
	g_autofree char *key = g_strdup_printf("%s %" PRIu32 " %zu %s%s", kind, number,
					       strlen(name), name, image ?: "");
	uint32_t *id = dictionary_get(tree->frame_ids, key, strlen(key));

	if (!*id) {
		json_array_append_new(tree->frames,
				      json_pack("[oso]", page_text(name), kind, page_text(image)));
		*id = json_array_size(tree->frames);
	}
	return *id - 1;
}

static const char *image_of(const struct page_tree *tree, const struct function *function)
{
	const struct image *image = function->location.image;

	return tree->joins_sessions && image && image->kind == IMAGE_MAIN ?
		       image_name(tree->account->set.names, (struct location){}, function->mode) :
		       function->image;
}

static uint32_t function_frame(struct page_tree *tree, const struct function *function)
{
	uint32_t *frame = &tree->frame_of_function[function->id];
	const char *kind = mode_name(function->mode)		    ?:
				   function->mode == MODE_CUT_SHORT ? "cut" :
								      "unsampled";

	if (!*frame)
		*frame = 1 + find_frame(tree, function->name, kind, image_of(tree, function), 0);
	return *frame - 1;
}

static struct page_node *child_of(struct page_tree *tree, const struct page_node *parent,
				  uint32_t frame)
{
	const uint32_t key[] = { parent ? parent->id : 0, frame };
	struct page_node *node = dictionary_get(tree->nodes, key, sizeof(key));

	if (!node->id)
		*node = (struct page_node){ tree->nodes->values->len, key[0], frame, {} };
	return node;
}

struct page_node *node_of_domain(struct page_tree *tree, const struct domain *domain)
{
	return child_of(tree, NULL,
			find_frame(tree, domain_title(domain->domid, domain->name), "domain", NULL,
				   tree->joins_sessions ? 0 : domain->key));
}

struct page_node *node_of_stack(struct page_tree *tree, const struct stack *stack)
{
	const struct account *account = tree->account;
	const struct function *function = stack->leaf->function;
	const struct origin *origin = stack->leaf->origin;
	g_autofree char *served = served_frame_name(account->session, origin);
	struct page_node *node;

	/* Idle time is one box beside the domains, which the page can leave out. */
	if (origin->mode == MODE_IDLE)
		return child_of(tree, NULL, function_frame(tree, function));

	node = node_of_domain(tree, session_domain(account->session, origin->domain));
	if (served)
		node = child_of(
			tree, node,
			find_frame(tree, served, "serves", service_names[origin->service], 0));
	if (origin->process && tree->has_processes)
		node = child_of(tree, node, find_frame(tree, origin->process, "process", NULL, 0));
	if (!tree->has_callers)
		node = child_of(tree, node,
				find_frame(tree, image_of(tree, function), "image", NULL, 0));
	for (size_t i = tree->has_callers ? stack->depth : 1; i--;)
		node = child_of(tree, node,
				function_frame(tree, stack_function(account->stacks, stack, i)));
	return node;
}
