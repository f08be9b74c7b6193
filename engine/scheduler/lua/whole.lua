-- The two calls that go through the whole state. No slot or driver needs them for its work.

-- Store the name that each pool's id has now. Returns the names that have changed, by their old ones.
local function store_names(ids)
  local new_names = {}
  for name, id in pairs(ids) do
    local old = redis.call('HGET', 'board:pool_names', id)
    if old and old ~= name then new_names[old] = name end
  end
  redis.call('DEL', 'board:pool_names')
  for name, id in pairs(ids) do redis.call('HSET', 'board:pool_names', id, name) end
  return new_names
end

-- Move everything to its pool's new name, all at once, since two pools may have swapped names.
local function rename_pools(new_names)
  local function rename(member) member.pool = new_names[member.pool] or member.pool end
  for _, set in pairs(sets.all()) do rename(set) end
  for _, slot in pairs(slots.all()) do each_held_task(slot, rename) end
  local moved = {}
  for old, new in pairs(new_names) do
    moved[new] = pools.get(old)
    pools.put(old, nil)
  end
  for new, pool in pairs(moved) do
    pool.name = new
    pools.put(new, pool)
  end
end

local function empty_the_indexes()
  for _, set in pairs(sets.all()) do
    charge_set(set)
    remove_from_indexes(set, set.member)
    set.wanted = 0
  end
  for name, pool in pairs(pools.all()) do
    charge_pool(pool)
    remove_from_indexes(pool, name)
    pool.sets, pool.asking, pool.running, pool.suspended = 0, 0, 0, 0
  end
  totals.waiting = 0
end

local function fill_the_indexes()
  for _, set in pairs(sets.all()) do
    local pool = pools.get(set.pool)
    pool.sets, pool.running, pool.suspended = pool.sets + 1, pool.running + set.running, pool.suspended + set.suspended
    count_tasks(set, 0, 0)
  end
end

function actions.configure_pools()
  local digest = redis.sha1hex(payloads[1])
  if digest == totals.configuration then return end -- as it nearly always is
  totals.configuration = digest
  empty_the_indexes()
  rename_pools(store_names(request.ids))
  redis.call('DEL', 'board:pools')
  for name, configured in pairs(request.pools) do redis.call('HSET', 'board:pools', name, cjson.encode(configured)) end
  for name, pool in pairs(pools.all()) do
    local configured = request.pools[name] or {weight = 1, min_share = 0, mode = pool.mode}
    pool.weight, pool.min_share, pool.mode = configured.weight, configured.min_share, configured.mode
  end
  totals.fifo = request.fifo or nil
  fill_the_indexes()
end

-- An idle pool is remembered only while it has had more than its share.
local function forget_idle_pools()
  local least_used = math.huge
  for _, pool in pairs(pools.all()) do
    if pool.sets > 0 then least_used = math.min(least_used, pool.used) end
  end
  for name, pool in pairs(pools.all()) do
    if pool.sets == 0 and pool.spent == 0 and pool.used <= least_used then pools.put(name, nil) end
  end
  if not next(pools.all()) then totals.most_used = 0 end
end

-- The pools that are asking for a slot, in the order in which they would get one.
local function line_of_pools()
  local asking, line, seen = {}, {}, {}
  for _, set in pairs(sets.all()) do
    if set.waiting + set.suspended > 0 and under_cap(apps.get(set.app)) then table.insert(asking, set) end
  end
  table.sort(asking, set_before)
  for _, set in ipairs(asking) do
    if not seen[set.pool] then table.insert(line, set.pool) end
    seen[set.pool] = true
  end
  return line
end

function actions.look()
  drop_expired_workers()
  local spent = {}
  for _, set in pairs(sets.all()) do refresh_set(set) end
  for name, pool in pairs(pools.all()) do
    refresh_pool(pool)
    if pool.spent > 0 then spent[name] = pool.spent end
    if request.sample then pool.spent = 0 end
  end
  forget_idle_pools()
  return cjson.encode({
    time = now, slots = slots.all(), apps = apps.all(), pools = pools.all(), sets = sets.all(),
    spent = spent, line = line_of_pools(), fifo = totals.fifo,
  })
end
