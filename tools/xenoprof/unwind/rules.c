// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/rules.h"

#include "util/encode.h"

G_STATIC_ASSERT(sizeof(struct unwind_rule) == 12);

static struct unwind_rule *rule_at(const GArray *rules, size_t i)
{
	return &g_array_index(rules, struct unwind_rule, i);
}

GArray *rules_create(void)
{
	return g_array_new(false, false, sizeof(struct unwind_rule));
}

bool rules_append(GArray *rules, struct unwind_rule rule)
{
	struct unwind_rule last = rules->len ? *rule_at(rules, rules->len - 1) : rule;

	if (rules->len && last.offset == rule.offset) {
		*rule_at(rules, rules->len - 1) = rule;
		return true;
	}
	if (rule.offset < last.offset || rules->len == MAX_RULES)
		return false;
	last.offset = rule.offset;
	if (!rules->len || memcmp(&last, &rule, sizeof(rule)))
		g_array_append_val(rules, rule);
	return true;
}

struct unwind_rule rules_find(const GArray *rules, uint64_t offset)
{
	size_t low = 0, high = rules && offset <= UINT32_MAX ? rules->len : 0;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (rule_at(rules, middle)->offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? *rule_at(rules, low - 1) : (struct unwind_rule){};
}

void encode_rules(GByteArray *out, const GArray *rules)
{
	for (size_t i = 0; i < rules->len; i++) {
		const struct unwind_rule *rule = rule_at(rules, i);
		uint8_t bytes[4 * VARINT_MAX_BYTES], *to = bytes;

		to = encode_varint(to, rule->offset - (i ? rule[-1].offset : 0));
		*to++ = rule->kind | rule->cfa_base << 3 | rule->bp_place << 6;
		if (rule->cfa_base >= CFA_REGISTER)
			*to++ = rule->cfa_register | rule->cfa_index << 4;
		to = encode_delta(to, rule->cfa_offset);
		to = encode_delta(to, rule->bp_offset);
		g_byte_array_append(out, bytes, to - bytes);
	}
}

GArray *decode_rules(struct cursor *c)
{
	GArray *rules = rules_create();
	struct unwind_rule rule = {};

	while (cursor_left(c)) {
		unsigned int bits;

		rule.offset += cursor_bounded(c, UINT32_MAX - rule.offset);
		bits = cursor_uint(c, 1);
		rule.kind = bits & 7;
		rule.cfa_base = bits >> 3 & 7;
		rule.bp_place = bits >> 6;
		bits = rule.cfa_base >= CFA_REGISTER ? cursor_uint(c, 1) : 0;
		rule.cfa_register = bits & 15;
		rule.cfa_index = bits >> 4;
		rule.cfa_offset = cursor_delta(c);
		rule.bp_offset = cursor_delta(c);
		if (rule.kind >= NR_RULE_KINDS || rule.cfa_base >= NR_CFA_BASES ||
		    rule.bp_place >= NR_BP_PLACES || !rules_append(rules, rule))
			cursor_fail(c);
	}
	return rules;
}
