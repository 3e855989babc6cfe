// SPDX-License-Identifier: MIT
/* The times that --since and --until take: the common ones of journalctl's. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/log/select.h"

/* The year 2286: in nanoseconds it still fits. */
#define MAX_SECONDS 10000000000

static bool take_word(const char **at, const char *word)
{
	size_t length = strlen(word);

	*at += strspn(*at, " ");
	if (strncasecmp(*at, word, length) != 0 ||
	    (isalpha((unsigned char)*word) && isalpha((unsigned char)(*at)[length])))
		return false;
	*at += length + strspn(*at + length, " ");
	return true;
}

/* In billionths. */
static uint64_t take_fraction(const char **at)
{
	uint64_t fraction = 0, scale = GPF_SECOND;

	if (**at == '.')
		while (isdigit((unsigned char)*++*at))
			fraction += (uint64_t)(**at - '0') * (scale /= 10);
	return fraction;
}

/* In seconds, or 0. */
static uint64_t take_unit(const char **at)
{
	static const struct {
		uint64_t seconds;
		const char *names[5];
	} units[] = {
		{ 1, { "s", "sec", "secs", "second", "seconds" } },
		{ 60, { "m", "min", "mins", "minute", "minutes" } },
		{ 3600, { "h", "hr", "hour", "hours" } },
		{ 86400, { "d", "day", "days" } },
		{ 604800, { "w", "week", "weeks" } },
	};

	for (size_t i = 0; i < GPF_ARRAY_SIZE(units); i++)
		for (int k = 0; k < 5 && units[i].names[k]; k++)
			if (take_word(at, units[i].names[k]))
				return units[i].seconds;
	return 0;
}

/* "-1h30min", "90 min ago" or "1.5h". */
static bool parse_ago(const char *at, uint64_t *time)
{
	uint64_t count;

	take_word(&at, "-");
	do {
		uint64_t fraction, unit;

		if (!gpf_take_number(&at, MAX_SECONDS, &count))
			return false;
		fraction = take_fraction(&at);
		unit = take_unit(&at);
		if (!unit || count * unit > MAX_SECONDS)
			return false;
		*time -= gpf_clamp((count * GPF_SECOND + fraction) * unit, 0, *time);
	} while (isdigit((unsigned char)*at));
	take_word(&at, "ago");
	return !*at;
}

static bool take_format(const char **at, const char *format, struct tm *parts)
{
	struct tm copy = *parts;
	const char *end = strptime(*at, format, &copy);

	if (!end)
		return false;
	*parts = copy;
	*at = end;
	return true;
}

/* A day, a time of day or both, on the local clock unless a zone follows. */
static bool parse_date(const char *at, uint64_t *time)
{
	time_t seconds = gpf_timespec(*time).tv_sec;
	bool has_day = true, has_zone;
	uint64_t fraction = 0;
	struct tm parts;
	long offset;
	int day;

	localtime_r(&seconds, &parts);
	parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
	if (take_word(&at, "yesterday"))
		parts.tm_mday--;
	else if (!take_word(&at, "today") && !take_format(&at, "%Y-%m-%d", &parts) &&
		 !take_format(&at, "%b %d", &parts))
		has_day = false;
	take_word(&at, "T");
	if (take_format(&at, "%H:%M:%S", &parts))
		fraction = take_fraction(&at);
	else if (!take_format(&at, "%H:%M", &parts) && !has_day)
		return false;
	parts.tm_gmtoff = 0;
	has_zone = take_word(&at, "UTC") || take_format(&at, "%z", &parts);

	offset = parts.tm_gmtoff;
	day = parts.tm_mday;
	parts.tm_isdst = -1;
	seconds = has_zone ? timegm(&parts) - offset : mktime(&parts);
	*time = (uint64_t)(seconds < 0 ? 0 : seconds) * GPF_SECOND + fraction;
	/* The 30th of February would become a day in March. */
	return !at[strspn(at, " ")] && seconds <= MAX_SECONDS && (!day || day == parts.tm_mday);
}

uint64_t gpf_parse_time(const char *option, const char *text)
{
	uint64_t now = gpf_now(CLOCK_REALTIME), time = now;
	const char *at = text;

	if (take_word(&at, "now") && !*at)
		return now;
	if (take_word(&at, "@") && gpf_take_number(&at, MAX_SECONDS, &time)) {
		time = time * GPF_SECOND + take_fraction(&at);
		if (!*at)
			return time;
	} else if (parse_ago(text, &time) || (time = now, parse_date(text, &time))) {
		return time;
	}
	gpf_usage_error(
		"--%s: \"%s\" is not a time such as 14:05, \"2026-03-01 14:05:30\", today or \"10 min ago\"",
		option, text);
}
