#include "report/mask.h"

#include "secrets/mask.h"

static bool mask_string(cJSON *item)
{
	if (g_strcmp0(item->string, "patch") == 0)
		return false;

	g_autofree char *masked = NULL;
	if (g_strcmp0(item->string, "source") == 0)
		masked = secrets_mask_source(item->valuestring);
	else
		masked = secrets_mask(item->valuestring);

	if (g_str_equal(masked, item->valuestring))
		return false;
	cJSON_SetValuestring(item, masked);
	return true;
}

bool report_mask_json(cJSON *json)
{
	if (cJSON_IsString(json))
		return mask_string(json);

	bool changed = false;
	for (cJSON *item = json ? json->child : NULL; item; item = item->next)
		changed |= report_mask_json(item);
	return changed;
}
