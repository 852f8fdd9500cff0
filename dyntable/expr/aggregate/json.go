package aggregate

import "streamsql/internal/sqlerr"

func jsonArray(u use) (Function, error) { return Function{}, sqlerr.Unsupported("%s", u.Name) }

func jsonObject(u use) (Function, error) { return Function{}, sqlerr.Unsupported("%s", u.Name) }
