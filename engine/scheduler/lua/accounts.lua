-- The slot time that each pool and task set has used, and the indexes that order them by it.
--
-- Time is charged only when a record is touched. So an index may have too low a score for one that has tasks running,
-- but never too high a one. Whoever comes first in it is charged, and is really the first if it then stays there.

local NEEDY_POOLS = 'board:needy_pools' -- asking, and under their minimum share: by how much of it they have
local ASKING_POOLS = 'board:asking_pools' -- with tasks waiting or suspended: by slot time per weight
local ACTIVE_POOLS = 'board:active_pools' -- with any task set
local SETS_BY_ARRIVAL = 'board:sets_by_arrival' -- those that are asking, if the order between pools is FIFO
local LOOK_AHEAD = 24 -- no search goes further into an index
local FRESH_FOR = 0.025 -- seconds. A score that is no older is taken as it is: what it lacks is charged later.

local function asking_sets_of(pool) return 'board:asking_sets:' .. pool.name end
local function other_sets_of(pool) return 'board:other_sets:' .. pool.name end
local function sets_of_app(app_id) return 'board:sets_of:' .. app_id end

-- Members with equal scores are in the order of their text, so a task set's starts with when its job arrived.
local function set_member(order, set_id) return string.format('%020.6f %s', order, set_id) end
local function set_of_member(member) return sets.get(string.sub(member, 22)) end

local function under_cap(app) return app.cap == 0 or app.running < app.cap end
local function is_needy(pool) return pool.running < pool.min_share end

local function charge_pool(pool)
  local seconds = math.max(0, now - pool.charged) * pool.running
  pool.used, pool.spent, pool.charged = pool.used + seconds / pool.weight, pool.spent + seconds, now
  totals.most_used = math.max(totals.most_used, pool.used)
end

local function charge_set(set)
  set.used, set.charged = set.used + math.max(0, now - set.charged) * set.running, now
end

-- Each of these two brings a record and its places up to date. They return true if it has moved.

local function refresh_pool(pool)
  charge_pool(pool)
  place(pool, ACTIVE_POOLS, pool.name, pool.sets > 0 and 0)
  place(pool, NEEDY_POOLS, pool.name, pool.asking > 0 and is_needy(pool) and pool.running / pool.min_share)
  return place(pool, ASKING_POOLS, pool.name, pool.asking + pool.suspended > 0 and pool.used)
end

local function refresh_set(set)
  charge_set(set)
  local pool = pools.get(set.pool)
  local wanted = under_cap(apps.get(set.app)) and set.waiting or 0
  local is_asking, was_asking = wanted > 0, set.wanted > 0
  totals.waiting, set.wanted = totals.waiting + wanted - set.wanted, wanted
  if is_asking ~= was_asking then
    pool.asking = pool.asking + (is_asking and 1 or -1)
    refresh_pool(pool)
  end
  local score = pool.mode == 'FAIR' and set.used or 0
  place(set, SETS_BY_ARRIVAL, set.member, is_asking and totals.fifo and 0)
  local moved_among_others = place(set, other_sets_of(pool), set.member, not is_asking and score)
  return place(set, asking_sets_of(pool), set.member, is_asking and score) or moved_among_others
end

-- The first result that `accept` gives for the index's records, in their true order.
local function first_in_order(index, record_of, refresh, accept)
  local position, moves = 0, 0
  while position < LOOK_AHEAD do
    local member = redis.call('ZRANGE', index, position, position)[1]
    if not member then return nil end
    local candidate = record_of(member)
    if moves < LOOK_AHEAD and now > candidate.charged + FRESH_FOR and refresh(candidate) then
      moves = moves + 1
    else
      local accepted = accept(candidate)
      if accepted then return accepted end
      position = position + 1
    end
  end
end

local function first_pool(index, accept) return first_in_order(index, pools.get, refresh_pool, accept) end
local function first_set(index, accept) return first_in_order(index, set_of_member, refresh_set, accept) end
local function used_by(account) return account.used end

-- Change how many of a task set's tasks are running, and how many are suspended.
local function count_tasks(set, running, suspended)
  local pool, app = pools.get(set.pool), apps.get(set.app)
  charge_set(set)
  charge_pool(pool)
  local was_under_cap = under_cap(app)
  set.running, pool.running, app.running = set.running + running, pool.running + running, app.running + running
  set.suspended, pool.suspended = set.suspended + suspended, pool.suspended + suspended
  if under_cap(app) ~= was_under_cap then
    for _, set_id in ipairs(redis.call('SMEMBERS', sets_of_app(set.app))) do refresh_set(sets.get(set_id)) end
  end
  refresh_set(set)
  refresh_pool(pool)
end

-- A pool that starts to ask gets no credit for the time when it did not: it is levelled with the pool that is next
-- in line or, if none is waiting, with the one that has had most.
local function wake_pool(pool)
  if pool.places[ASKING_POOLS] then return end
  charge_pool(pool)
  local level = first_pool(ASKING_POOLS, used_by)
  if not level then
    for _, name in ipairs(redis.call('ZRANGE', ACTIVE_POOLS, 0, LOOK_AHEAD)) do refresh_pool(pools.get(name)) end
  end
  pool.used = math.max(pool.used, level or totals.most_used)
end
