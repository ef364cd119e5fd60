/* The growable array, UTF-8 decoding and the frame pacer. */
#include "base/array.h"
#include "base/common.h"
#include "base/pacer.h"
#include "base/utf8.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The sizes cross from the heap to mmap(), and from there to huge pages. */
static void array_growth_keeps_elements_and_zeroes_new_ones(void **)
{
	struct bc_array array = {};
	for (size_t count = 0; count < 1 << 20; count = 3 * count / 2 + 1 + (count == 1)) {
		uint32_t *added = bc_array_append(&array, count, sizeof *added);
		assert_non_null(added);
		assert_int_equal((uintptr_t)array.data % 64, 0);
		uint32_t used_bits = 0;
		for (size_t i = 0; i < count; i++) {
			used_bits |= added[i];
			added[i] = (uint32_t)(array.count - count + i);
		}
		assert_int_equal(used_bits, 0);
	}
	assert_true(BC_ARRAY_PUSH(&array, uint32_t, (uint32_t)array.count));
	size_t mismatch_count = 0;
	for (size_t i = 0; i < array.count; i++)
		mismatch_count += ((uint32_t *)array.data)[i] != i;
	assert_int_equal(mismatch_count, 0);
	bc_array_finish(&array);
	assert_null(array.data);
}

static void array_overflow_fails_and_changes_nothing(void **)
{
	struct bc_array array = {};
	assert_true(BC_ARRAY_PUSH(&array, uint64_t, 7));
	const size_t counts[] = { SIZE_MAX, SIZE_MAX / 8, SIZE_MAX / 16 };
	for (size_t i = 0; i < BC_COUNT(counts); i++)
		assert_null(bc_array_append(&array, counts[i], sizeof(uint64_t)));
	assert_int_equal(array.count, 1);
	assert_int_equal(*(uint64_t *)array.data, 7);
	bc_array_finish(&array);
}

static void utf8_decodes_each_length(void **)
{
	const char *text = "a\xc3\xa9\xe2\x82\xac\xf4\x8f\xbf\xbf";
	assert_true(bc_utf8_is_valid(text));
	const int32_t expected[] = { 'a', 0xe9, 0x20ac, 0x10ffff };
	for (size_t i = 0; i < BC_COUNT(expected); i++)
		assert_int_equal(bc_utf8_decode(&text), expected[i]);
	assert_int_equal(*text, '\0');
}

static void utf8_rejects_invalid_sequences_one_byte_at_a_time(void **)
{
	/* A continuation byte, overlong, truncated, a surrogate, out of range, five bytes. */
	const char *const texts[] = { "\x80",         "\xc0\xaf",         "\xe2\x82",
				      "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xf8\x88\x80\x80\x80" };
	for (size_t i = 0; i < BC_COUNT(texts); i++) {
		const char *cursor = texts[i];
		assert_int_equal(bc_utf8_decode(&cursor), -1);
		assert_ptr_equal(cursor, texts[i] + 1);
		assert_false(bc_utf8_is_valid(texts[i]));
	}
}

static void pace_frame(struct bc_pacer *pacer, int64_t period, int64_t now)
{
	assert_true(bc_pacer_is_due(pacer, now));
	bc_pacer_begin_frame(pacer, period, now);
	bc_pacer_end_frame(pacer, period, now + 10);
}

static void pacer_keeps_its_phase_and_does_not_burst_after_a_stall(void **)
{
	struct bc_pacer pacer = {};
	pace_frame(&pacer, 100, 1000);
	assert_int_equal(bc_pacer_update(&pacer, 1050), 1100);
	pace_frame(&pacer, 100, 1130);
	assert_int_equal(pacer.deadline, 1200);
	pace_frame(&pacer, 100, 1750);
	assert_int_equal(pacer.deadline, 1850);
	pace_frame(&pacer, 0, 1850);
	assert_true(bc_pacer_is_due(&pacer, 1860));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(array_growth_keeps_elements_and_zeroes_new_ones),
		cmocka_unit_test(array_overflow_fails_and_changes_nothing),
		cmocka_unit_test(utf8_decodes_each_length),
		cmocka_unit_test(utf8_rejects_invalid_sequences_one_byte_at_a_time),
		cmocka_unit_test(pacer_keeps_its_phase_and_does_not_burst_after_a_stall),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
