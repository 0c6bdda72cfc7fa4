-- +goose Up
-- Only the sweep reads deadlines across lanes, and it skips overdue reviews. With that condition here, a planner
-- cannot choose this index over lanes_by_deadline for one team's list.
DROP INDEX reviews_by_deadline;
CREATE INDEX reviews_by_deadline ON reviews (project, deadline, moved_seq)
    WHERE state = 'pending' AND deadline > 0 AND overdue = 0;
