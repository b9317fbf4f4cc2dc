// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/kernel_code.h"

#define MAX_SHARED_TABLES 256

struct range {
	uint64_t start, end, rules_base;
	GArray *rules;
};

struct kernel_code {
	GMutex lock;
	GArray *ranges;
	struct kernel_state state;
	bool has_stray; /* Needs no lock. */
};

static void clear_range(void *range)
{
	g_clear_pointer(&((struct range *)range)->rules, g_array_unref);
}

struct kernel_code *kernel_code_create(void)
{
	struct kernel_code *code = g_atomic_rc_box_new0(struct kernel_code);

	g_mutex_init(&code->lock);
	code->ranges = g_array_new(false, false, sizeof(struct range));
	g_array_set_clear_func(code->ranges, clear_range);
	return code;
}

struct kernel_code *kernel_code_ref(struct kernel_code *code)
{
	return g_atomic_rc_box_acquire(code);
}

static void clear_code(void *data)
{
	struct kernel_code *code = data;

	g_array_unref(code->ranges);
	g_mutex_clear(&code->lock);
}

void kernel_code_unref(struct kernel_code *code)
{
	g_atomic_rc_box_release_full(code, clear_code);
}

/* A kernel's rules take megabytes, and many domains run the same one. */
static GArray *tables[MAX_SHARED_TABLES];
static GMutex tables_lock;

void kernel_code_forget_shared(void)
{
	for (size_t i = 0; i < MAX_SHARED_TABLES; i++)
		g_clear_pointer(&tables[i], g_array_unref);
}

static GArray *share(GArray *rules)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tables_lock);

	for (GArray **table = tables; table < tables + MAX_SHARED_TABLES; table++) {
		if (!*table)
			*table = g_array_ref(rules);
		if ((*table)->len == rules->len &&
		    !memcmp((*table)->data, rules->data, rules->len * sizeof(struct unwind_rule)))
			return *table;
	}
	return rules;
}

void kernel_code_add(struct kernel_code *code, const struct image *image)
{
	GArray *rules =
		image->rules && image->kind == IMAGE_MAIN ? share(image->rules) : image->rules;
	const struct range range = { image->start, image->end, image->rules_base,
				     rules ? g_array_ref(rules) : NULL };
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&code->lock);

	for (size_t i = code->ranges->len; i--;) {
		const struct range *old = &g_array_index(code->ranges, struct range, i);

		if (old->start < range.end && range.start < old->end)
			g_array_remove_index(code->ranges, i);
	}
	g_array_insert_val(code->ranges, image->kind == IMAGE_MAIN ? 0 : code->ranges->len, range);
}

void kernel_code_set_state(struct kernel_code *code, struct kernel_state state)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&code->lock);

	code->state = state;
}

struct kernel_state kernel_code_state(struct kernel_code *code)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&code->lock);

	return code->state;
}

void kernel_code_note_stray(struct kernel_code *code)
{
	__atomic_store_n(&code->has_stray, true, __ATOMIC_RELAXED);
}

bool kernel_code_take_stray(struct kernel_code *code)
{
	return __atomic_exchange_n(&code->has_stray, false, __ATOMIC_RELAXED);
}

enum code_verdict kernel_code_find(struct kernel_code *code, uint64_t address,
				   struct unwind_rule *rule_ret)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&code->lock);

	for (size_t i = 0; i < code->ranges->len && i <= MAX_MODULES; i++) {
		const struct range *range = &g_array_index(code->ranges, struct range, i);

		if (address >= range->start && address < range->end) {
			*rule_ret = rules_find(range->rules, address - range->rules_base);
			return CODE_KNOWN;
		}
	}
	/* Generated code, such as BPF, lies among the modules. */
	return !code->ranges->len || address >= KERNEL_CODE_START ? CODE_POSSIBLE : CODE_NONE;
}
