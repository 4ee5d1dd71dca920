ranksweep_part(cost USES layout)
