// SPDX-License-Identifier: MIT
/*
 * Enables and disables capture for one user. Only Vulkan's loader reads a file of a user's. For
 * the rest, this sets the variables of "gpuprintf env" wherever a user can: in shells, and in
 * systemd's user units.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/enable/enable.h"
#include "cli/enable/ledger.h"
#include "cli/run/run.h"

/* Not under XDG_CONFIG_HOME, which a shell's first lines cannot know yet. */
#define FOLDER ".config/gpuprintf"
#define MANIFEST FOLDER "/manifest"
#define LINKS FOLDER "/links"
#define SCRIPT FOLDER "/env.sh"
#define LINE "[ ! -r ~/" SCRIPT " ] || . ~/" SCRIPT
/* Reads the rest of its own file first, and so comes last even if that returns early. */
#define WRAPPER                                                                           \
	"[ \"${gpuprintf_inside-}\" ] || [ ! -r ~/" SCRIPT " ] || { gpuprintf_inside=1; " \
	". \"${BASH_SOURCE:-$HOME/.bashrc}\"; unset gpuprintf_inside; . ~/" SCRIPT "; return; }"
#define MADE_BY \
	"# Made by \"gpuprintf enable --user\", and removed by \"gpuprintf disable --user\".\n"

static char *at_home(const char *name)
{
	return gpf_sprintf("%s/%s", getenv("HOME") ?: "", name);
}

static bool exists(const char *name)
{
	gpf_scoped char *path = at_home(name);

	return !access(path, F_OK);
}

bool gpf_user_is_enabled(void)
{
	return exists(MANIFEST);
}

static bool has_home(void)
{
	const char *home = getenv("HOME") ?: "";
	struct stat dir;

	if (*home == '/' && !strchr(home, '\n') && !stat(home, &dir) && dir.st_uid == geteuid())
		return true;
	gpf_warn("HOME is \"%s\", which is not a folder of your own", home);
	return false;
}

/* It asks afresh in each shell, since machines that share a home may differ in their drivers. */
static void want_script(const char *links)
{
	gpf_scoped char *self = gpf_sprintf("%s/bin/gpuprintf", gpf_install_dir());
	gpf_scoped char *real = realpath(self, NULL), *command = gpf_shell_word(real ?: self);
	gpf_scoped char *folder = gpf_shell_word(links), *path = at_home(SCRIPT);
	gpf_scoped char *text = gpf_sprintf(
		MADE_BY "eval \"$(%s env --user --shell --links %s 2>/dev/null || :)\"\n", command,
		folder);

	gpf_want_text(path, text);
}

static void want_hook(const char *name, bool first)
{
	gpf_scoped char *path = at_home(name);

	gpf_want_line(path, first ? WRAPPER : LINE, first);
}

static bool uses_shell(const char *name)
{
	return !strcmp(basename(getenv("SHELL") ?: ""), name);
}

/* At the end of each, so that it follows whatever the file does to LD_LIBRARY_PATH. */
static void want_hooks(void)
{
	/* Of these three, bash reads the first that exists. */
	if (exists(".bash_profile"))
		want_hook(".bash_profile", false);
	else if (exists(".bash_login"))
		want_hook(".bash_login", false);
	want_hook(".profile", false);
	/* "ssh HOST COMMAND" reads this one, and most of them then return early. */
	want_hook(".bashrc", true);
	if (exists(".zshrc"))
		want_hook(".zshrc", false);
	if (exists(".zshrc") || uses_shell("zsh"))
		want_hook(".zshenv", false);
}

/* As environment.d(5) has it: a list that is there is added to, and any other value kept. */
static void write_variable(FILE *out, const char *name)
{
	const char *separator = gpf_separator_of(name);

	if (!separator) {
		fprintf(out, "%1$s=${%1$s:-%2$s}\n", name, getenv(name));
		return;
	}
	fprintf(out, "%1$s=\"${%1$s:+$%1$s%2$s}", name, separator);
	for (const char *at = getenv(name) ?: ""; *at; at++)
		fprintf(out, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
	fputs("\"\n", out);
}

static void want_doors(void)
{
	gpf_scoped char *path = at_home(".config/environment.d/90-gpuprintf.conf"), *text = NULL;
	size_t size;
	FILE *out = gpf_must(open_memstream(&text, &size));

	fputs(MADE_BY, out);
	for (const struct gpf_cli_backend *backend = gpf_cli_backends; backend->name; backend++) {
		/* A unit does not start from this shell's. */
		for (const char *const *name = backend->variables; *name; name++)
			unsetenv(*name);
		if (backend->open_user_door)
			backend->open_user_door();
		else if (backend->capture && backend->capture(NULL))
			for (const char *const *name = backend->variables; *name; name++)
				write_variable(out, *name);
	}
	gpf_want_text(path, gpf_must(fclose(out) ? NULL : text));
}

/* A manager that is running reads environment.d again. */
static void reload_manager(void)
{
	gpf_scoped char *socket =
		gpf_sprintf("%s/systemd/private", getenv("XDG_RUNTIME_DIR") ?: "");

	if (!access(socket, F_OK))
		gpf_call((const char *[]){ "systemctl", "--user", "daemon-reload", NULL });
}

bool gpf_enable_user(void)
{
	gpf_scoped char *manifest = at_home(MANIFEST), *links = at_home(LINKS);

	if (!has_home() || !gpf_ledger_open(manifest, true))
		return false;
	gpf_want_tree(links);
	want_script(links);
	if (!gpf_ledger_failed() && gpf_use_links_dir(links))
		want_doors();
	else
		gpf_ledger_fail(NULL);
	want_hooks();
	if (gpf_ledger_failed()) {
		/* What worked before is left as it is. */
		if (!gpf_ledger_is_new())
			return false;
		gpf_unwant("/");
	}
	if (!gpf_ledger_close())
		return false;
	reload_manager();
	puts("GPU programs are captured in your next logins and shells (sh, bash and zsh), in\n"
	     "ssh commands, in your systemd units, and in what those start.\n"
	     "Cron, the system's units and jobs with a cleared environment are not: give them the\n"
	     "lines of \"gpuprintf env\". Vulkan programs need only HOME, and are captured at once.\n"
	     "For this shell:  . ~/" SCRIPT);
	return true;
}

bool gpf_disable_user(void)
{
	gpf_scoped char *manifest = at_home(MANIFEST);

	if (!has_home())
		return false;
	if (!gpf_ledger_open(manifest, false)) {
		if (!gpf_ledger_failed())
			puts("Capture is not enabled for you.");
		return !gpf_ledger_failed();
	}
	if (!gpf_ledger_close())
		return false;
	reload_manager();
	puts("Your next logins run programs natively. Shells that are open keep their variables.");
	return true;
}
